"""The test NIC as a ConnectX, witnessed by dcb and ethtool."""

import errno
import signal

import pytest


def refused(rail, command):
    """Whether the write reached the driver and changed nothing. dcb exits 0 either way."""
    state, writes = rail.state(), rail.status()["writes"]
    rail.host.run(command, check=False)
    return rail.status()["writes"] > writes and rail.state() == state


def test_pfc_bounces_the_link_and_ends_global_pause(host):
    rail = host.rails[0]
    assert "rx_global_pause" in rail.counters()
    rail.preset_counter("link_down_events_phy", 2**32 - 1)
    host.run("dcb pfc set dev rail0 prio-pfc 3:on")
    rail.wait_for_link()
    host.run("dcb pfc set dev rail0 prio-pfc 3:on delay 30")

    counters, state = rail.counters(), rail.state()
    assert counters["link_down_events_phy"] == 0
    assert "rx_prio3_pause_duration" in counters and "rx_global_pause" not in counters
    assert (state["pfc"], state["pfc_delay"], state["pause_rx"]) == ([3], 30, 0)
    assert state["prio_buffer"] == [0, 0, 0, 1, 0, 0, 0, 0]
    assert rail.writes() == ["pfc 0x08 delay 7", "pfc 0x08 delay 30"]


def test_trust_follows_the_app_table_and_survives_a_reload(host):
    rail = host.rails[0]
    host.run("dcb app add dev rail0 dscp-prio 26:3; dcb app add dev rail0 dscp-prio 26:5")
    assert (rail.state()["trust"], rail.state()["app"]) == ("dscp", ["5/26:5"])
    host.run("dcb app del dev rail0 dscp-prio 26:5")
    assert (rail.state()["trust"], rail.status()["dscp_priority"][26]) == ("pcp", 0)

    host.run("dcb app add dev rail0 dscp-prio 48:6")
    rail.reload()
    assert len(host.run("dcb -j app show dev rail0").json()["dscp_prio"]) == 64


def test_buffers_and_ets_are_validated(host):
    rail = host.rails[0]
    buffers = "dcb buffer set dev rail0"
    host.run(f"ethtool -A rail0 rx off tx off; {buffers} buffer-size 0:200000 1:20000")
    assert rail.state()["buffer_size"][:2] == [199936, 19968]
    host.run(f"{buffers} prio-buffer 3:1")
    host.run("dcb pfc set dev rail0 prio-pfc 3:on", check=False)
    assert (rail.state()["pfc"], rail.status()["lossless_buffers"]) == ([3], [])
    assert refused(rail, f"{buffers} prio-buffer 3:2 buffer-size 0:100000 2:100000")
    assert refused(rail, f"{buffers} buffer-size 2:100000")
    assert refused(rail, "dcb ets set dev rail0 tc-tsa 0:cbs")


def test_congestion_parameters_are_cut_and_coupled(host):
    files = f"/sys/kernel/debug/mlx5/{host.rails[0].bdf}/cc_params"
    host.write(f"{files}/np_cnp_dscp", "65")
    host.write(f"{files}/np_cnp_prio_mode", "1")
    assert (host.read(f"{files}/np_cnp_dscp"), host.read(f"{files}/np_cnp_prio")) == ("1\n", "0\n")


def test_write_faults(host):
    rail = host.rails[0]
    cnp_dscp = f"/sys/kernel/debug/mlx5/{rail.bdf}/cc_params/np_cnp_dscp"
    rail.fail_write(2, errno.EBUSY)
    host.write(cnp_dscp, "1")
    with pytest.raises(OSError, match="busy"):
        host.write(cnp_dscp, "2")
    rail.ignore_write()
    host.write(cnp_dscp, "3")
    assert host.read(cnp_dscp) == "1\n"

    rail.block_write()
    writer = host.start("ip link set rail0 mtu 4200")
    rail.wait_for_blocked_write()
    assert rail.state()["mtu"] == 1500
    writer.signal(signal.SIGKILL)
    assert (writer.wait().rc, rail.state()["mtu"]) == (-signal.SIGKILL, 4200)
    rail.kill_writer()
    assert host.start("ip link set rail0 mtu 9000").wait().rc == -signal.SIGKILL
    assert len(rail.writes()) == 5

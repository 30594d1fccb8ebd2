"""The test NIC as the other adapter families, witnessed by dcb and ethtool."""

import pytest

from tests.lab import FAMILIES


def dcb(host, *commands):
    host.run("; ".join(f"dcb {command}" for command in commands), check=False)


def test_vendor_files_of_nvidia_and_broadcom(host):
    ofed, staged, debugfs = host.rails
    ofed.reload("mlx5-ofed")
    host.write("/sys/class/net/rail0/ecn/roce_np/enable/3", "2")
    host.write("/sys/class/infiniband/rxe0/tc/1/traffic_class", "106")
    assert ofed.state()["cc.np_enable_3"] == 0
    assert host.read("/sys/class/infiniband/rxe0/tc/1/traffic_class") == "Global tclass=106\n"
    assert host.run("dcb -j ets show dev rail0").json()["tc_bw"] == [100] * 8

    staged.reload("bnxt-configfs")
    cc = "/sys/kernel/config/bnxt_re/rxe1/ports/1/cc"
    host.run(f"mkdir /sys/kernel/config/bnxt_re/rxe1; echo 24 >{cc}/roce_dscp")
    assert staged.state()["cc.roce_dscp"] == 26
    host.write(f"{cc}/apply", "0x1")
    assert staged.state()["cc.roce_dscp"] == 0x24

    debugfs.reload("bnxt-debugfs")
    cc_mode = f"/sys/kernel/debug/bnxt_re/{debugfs.bdf}/cc_config/cc_mode"
    host.write(cc_mode, "7")
    assert host.read(cc_mode) == "1\n"
    host.lock_down()
    with pytest.raises(PermissionError):
        host.read(cc_mode)


def test_broadcom_and_intel_demand_their_own_order(host):
    broadcom, intel, _ = host.rails
    broadcom.reload("bnxt")
    dcb(host, "pfc set dev rail0 prio-pfc 3:on")
    assert broadcom.state()["pfc"] == []
    dcb(host, "ets set dev rail0 prio-tc 3:1 tc-tsa 0:ets 1:ets tc-bw 0:50 1:50",
        "pfc set dev rail0 prio-pfc 3:on", "app add dev rail0 dscp-prio 26:2 26:3",
        "app del dev rail0 dscp-prio 26:2")
    assert (broadcom.state()["pfc"], broadcom.state()["app"]) == ([3], ["5/26:3"])
    assert broadcom.status()["dscp_priority"][26] == 0

    intel.reload("ice-vendor")
    dcb(host, "ets set dev rail1 prio-tc 3:3 tc-tsa 0:ets 3:ets tc-bw 0:50 3:50")
    assert intel.state()["prio_tc"] == [0] * 8
    assert intel.ipv6 not in host.run("ip address show rail1").stdout
    dcb(host, "app add dev rail1 dscp-prio 26:3", "pfc set dev rail1 prio-pfc 3:on")
    assert intel.state()["prio_tc"] == list(range(8))
    for refused in ("ethtool -A rail1 rx on", "ethtool --set-priv-flags rail1 fw-lldp-agent on"):
        assert "not supported" in host.run(refused, check=False).stderr
    host.run("cd /sys/kernel/config/irdma; mkdir rxe1; echo 1 >rxe1/roce_dcqcn_enable")
    assert intel.state()["cc.roce_dcqcn_enable"] == 1


def test_nicctl_acts_on_every_card_unless_told_which(host):
    chosen, other, _ = host.rails
    chosen.reload("ionic")
    other.reload("ionic")
    host.run(f"""set -e
        nicctl update qos --classification-type dscp
        nicctl update qos dscp-to-priority --bdf {chosen.bdf} --dscp 24,26 --priority 3
        nicctl update qos pfc --bdf {chosen.bdf} --priority 3 --no-drop enable
        nicctl update port --bdf {chosen.bdf} --pause-type pfc
        nicctl update dcqcn -r rxe0 -i 1 --cnp-dscp 48""")
    assert [rail.state()["trust"] for rail in (chosen, other)] == ["dscp", "dscp"]
    assert [rail.state()["pfc"] for rail in (chosen, other)] == [[3], []]
    assert chosen.state()["cc.cnp-dscp"] == 48
    assert ": 24, 26 ==> priority : 3\n" in host.run(f"nicctl show qos -b {chosen.bdf}").stdout

    scheduling = "nicctl update qos scheduling --priority 0,3 --dwrr 10,90 --rate-limit 0,0 --bdf"
    assert "Invalid input" in host.run(f"{scheduling} {other.bdf}", check=False).stderr
    chosen.kill_writer()
    assert host.run(f"{scheduling} {chosen.bdf}; echo survived", check=False).stdout == ""
    assert chosen.state()["tc_bw"][3] == 90
    host.run("ethtool -A rail0 rx off")
    assert chosen.state()["pfc"] == []


def test_random_states_repeat_and_factory_undoes_them(host):
    rail = host.rails[0]
    control = "/sys/kernel/debug/labnic/rail0"

    def after(command):
        host.write(f"{control}/control", command)
        return host.read(f"{control}/state")

    for family in FAMILIES:
        rail.unload()
        factory = after(f"load {family} 1")
        states = [after(f"randomize {seed}") for seed in (1, 2, 3, 1)]
        assert states[0] == states[3] and len(set(states)) > 1, family
        assert after("factory") == factory, family
    assert rail.writes() == []

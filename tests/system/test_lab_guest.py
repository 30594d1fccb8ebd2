"""The harness: commands, files and resets."""

import signal
import urllib.request

import pytest

from tests.lab import CommandFailed, wait_for


def test_commands_and_files(host):
    result = host.run("id -un; cat >&2; exit 3", check=False, user="nobody", stdin="typed")
    assert (result.rc, result.stdout, result.stderr) == (3, "nobody\n", "typed")
    with pytest.raises(CommandFailed):
        host.run("touch /lab/tests/written")

    text = "0123456789" * 30_000
    host.write("/tmp/new/file", text)
    assert host.read("/tmp/new/file") == text

    sleeper = host.start("sleep 100")
    wait_for(lambda: host.read(f"/proc/{sleeper.pid}/comm") == "sleep\n")
    assert sleeper.stop().rc == -signal.SIGTERM

    host.run("/lab/busybox httpd -p 8080 -h /tmp/new")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{host.forward(8080)}/file", timeout=20) as reply:
        assert reply.read().decode() == text


def test_rails_are_pci_devices_on_numa_nodes(host):
    for rail, node in zip(host.rails, (0, 1, 0)):
        device = f"/sys/class/net/{rail.netdev}/device"
        assert host.read(f"{device}/numa_node") == f"{node}\n"
        assert host.read(f"{device}/local_cpulist") == f"{node}\n"
    rail = host.rails[1]
    assert f"bus-info: {rail.bdf}" in host.run("ethtool -i rail1").stdout
    assert host.run(f"ls /sys/bus/pci/devices/{rail.bdf}/msi_irqs").stdout.split()


def test_reset_undoes_a_test(host):
    def picture():
        return host.run("ip -brief address; ip route; ip rule; rdma link;"
                        "ls /etc/roceguard /usr/sbin; lab-port rail0 state").stdout

    before = picture()
    host.rails[0].randomize(1)
    host.write("/etc/roceguard/policy.json", "{}")
    host.write("/usr/sbin/stand-in", "")
    host.run("ip -batch -", stdin="link add bond0 type bond\n"
                                  "link set rail1 down\n"
                                  "link set rail1 master bond0\n"
                                  "link add link rail2 name rail2.5 type vlan id 5\n"
                                  "link set rail2 name renamed\n"
                                  "rule add from 10.0.0.10 table 7\n"
                                  "route replace default via 10.0.0.1\n")
    host.rails[0].delay_counters(600)
    stuck = host.start("ethtool -S rail0")
    wait_for(lambda: "stats" in host.read(f"/proc/{stuck.pid}/stack"))

    host.reset()
    assert not stuck.running
    assert picture() == before

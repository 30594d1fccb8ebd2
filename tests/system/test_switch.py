"""LLDP from the lab's switch to the daemon, and from there to `check` and `show`."""

import json

from tests.configuring import POLICY, check, first_rail, observe, raised, roceguard
from tests.daemon import Daemon
from tests.lab import wait_for

FACTS = ("switch.pfc", "switch.dscp", "switch.mtu")


def tlv(kind, value):
    return (kind << 9 | len(value)).to_bytes(2, "big") + value


def lldp(chassis, port, ttl=120, name=b""):
    """A port that is 6 bytes long is a MAC address."""
    return (bytes.fromhex("0180c200000e") + chassis + bytes.fromhex("88cc")
            + tlv(1, b"\4" + chassis) + tlv(2, (b"\3" if len(port) == 6 else b"\5") + port)
            + tlv(3, ttl.to_bytes(2, "big")) + (tlv(5, name) if name else b"") + tlv(0, b""))


def neighbours(report):
    return {port["name"]: port["neighbour"] for port in report["ports"]}


def places(report):
    return {name: each and (each["switch"], each["port"])
            for name, each in neighbours(report).items()}


def statuses(report, port="rail0"):
    return {each["id"]: each["status"] for each in report["findings"]
            if each["id"].startswith("switch.") and each["port"] == port}


def until(daemon, view, wanted):
    """The daemon's first report that looks as wanted."""
    last = None

    def fits():
        nonlocal last
        text = daemon.get("/v1/report", check=False)
        last = text and view(json.loads(text))
        return last == wanted and json.loads(text)

    try:
        return wait_for(fits, timeout=30)
    except TimeoutError:
        raise AssertionError(f"{last} is not {wanted}\n{daemon.process.stderr}") from None


def test_check_and_show_use_what_the_daemon_has_heard(host):
    rail = first_rail(host)
    roceguard(host, "apply")
    rail.link.silence()
    daemon = Daemon(host, policy=json.loads(host.read(POLICY)))
    until(daemon, statuses, dict.fromkeys(FACTS, "unknown"))
    report = check(host, expect=0)
    assert statuses(report) == dict.fromkeys(FACTS, "unknown")

    rail.link.set_pfc([4])
    rail.link.announce()
    until(daemon, lambda report: statuses(report)["switch.pfc"], "fail")
    report = check(host, expect=4, user="nobody")
    assert raised(report) >= {"switch.pfc"} and places(report) == {"rail0": ("leaf0", "swp1")}

    with host.start("roceguard daemon --listen :14792"):
        wait_for(lambda: host.run("ls /run/roceguard").stdout.count("neighbours.") == 2)
    host.run(f"kill -STOP {daemon.watcher_pid()}")
    assert places(observe(host)) == {"rail0": ("leaf0", "swp1")}
    assert "0180c200000e" in host.run("grep rail0 /proc/net/dev_mcast").stdout
    host.run(f"kill -KILL {daemon.watcher_pid()}")
    daemon.process.wait()
    report = check(host, expect=0)
    assert (statuses(report), places(report)) == ({}, {"rail0": None})
    assert any("LLDP" in note for note in report["unchecked"])
    assert rail.link.counters()["lldp_received"] == 0


def test_each_fault_is_named_in_both_dialects_and_clears(host):
    plan = {"cabling": [{"hosts": "host[0-9]", "switch": "leaf{host}", "port": "swp{netdev+1}"}]}
    daemon = Daemon(host, policy={"switch": plan, "mtu": "ignore"})
    ieee, cee, bystander = (rail.link for rail in host.rails)
    cee.announce("cee")
    bystander.announce(dcbx=None)
    ids = (*FACTS, "switch.cabling")

    def wait_until_both(status):
        quiet = dict(zip(ids, ("unknown", "unknown", "pass", "pass")))
        return until(daemon, lambda report: [statuses(report, rail.netdev) for rail in host.rails],
                     [dict.fromkeys(ids, status)] * 2 + [quiet])

    host.run("ip -batch -", stdin="link set rail0 mtu 4200\nlink set rail1 mtu 4200\n")
    wait_until_both("pass")
    for link in ieee, cee:
        link.set_pfc([])
        link.map_dscp(26, 0)
        link.set_mtu(1500)
    ieee.rename(port=cee.port)
    cee.rename(switch="leaf1")
    # A port's former name lives on for its TTL, unless the link is seen to drop.
    until(daemon, lambda report: statuses(report)["switch.cabling"], "unknown")
    host.rails[0].set_carrier(False)
    until(daemon, lambda report: report["ports"][0]["carrier"], False)
    host.rails[0].set_carrier(True)
    report = wait_until_both("fail")
    assert [neighbours(report)[rail.netdev]["dcbx"] for rail in host.rails] == [
        "ieee", "cee", "none"]
    assert {each["blame"] for each in report["findings"] if each["id"] in ids} == {"fabric"}
    cee.clear()
    daemon.wait_until_cleared("switch.pfc", "rail1")


def test_only_a_switch_is_the_neighbour_and_only_while_it_speaks(host):
    odd, parting, fading = (rail.link for rail in host.rails)
    odd.silence()
    daemon = Daemon(host)
    report = until(daemon, places,
                   {"rail0": None, "rail1": ("leaf0", "swp2"), "rail2": ("leaf0", "swp3")})

    fading.announce(ttl=3)
    until(daemon, lambda report: (neighbours(report)["rail2"] or {}).get("ttl_seconds"), 3)
    fading.silence()
    parting.silence()
    chassis = bytes.fromhex(neighbours(report)["rail1"]["chassis"].replace(":", ""))
    mac = bytes.fromhex("020000000001")
    outgoing = lldp(mac, b"eth0", name=b"another-agent")
    host.run("python3 -ISc 'import _socket as s; p = s.socket(s.AF_PACKET, s.SOCK_RAW); "
             f'p.bind(("rail0", 0)); p.send(bytes.fromhex("{outgoing.hex()}"))\'')
    wait_for(lambda: odd.counters()["lldp_received"])
    odd.inject(lldp(mac, mac))  # as an adapter's firmware has it
    odd.inject(lldp(mac, b"eth1", name=b"host0.cluster"))
    odd.inject(lldp(mac, b"swp9")[:-2] + b"\x0b\xff")
    parting.inject(lldp(chassis, b"swp2", ttl=0))
    until(daemon, places, dict.fromkeys(("rail0", "rail1", "rail2")))

    odd.rename(switch='a"\x1b[2J\udcff\n<b>')
    odd.announce()
    until(daemon, lambda report: places(report)["rail0"], (r'a"\x1b[2J\xff\x0a<b>', "swp1"))


def test_bond_members_and_a_reloaded_port_are_heard_through_a_flood(host):
    host.run("set -e; rdma link del rxe0; rdma link del rxe2; ip -batch -; "
             "rdma link add rxe_bond type rxe netdev bond0",
             stdin="link add bond0 type bond mode active-backup miimon 100\n" + "".join(
                 f"link set {name} down\naddress flush dev {name}\nlink set {name} master bond0\n"
                 for name in ("rail0", "rail2"))
             + "link set bond0 up\naddress add 10.0.0.10/24 dev bond0\n")
    daemon = Daemon(host)
    heard = {"bond0": None} | {rail.netdev: ("leaf0", rail.link.port) for rail in host.rails}
    until(daemon, places, heard)

    host.rails[0].link.inject(lldp(bytes(6), bytes(6)), count=5000)
    host.rails[1].link.rename(switch="replaced")
    host.rails[1].reload()
    until(daemon, places, heard | {"rail1": ("replaced", "swp2")})

"""`check --peers` and `ping`: each wire fault, its near miss, and each kind of port."""

import re
import signal

import pytest

from tests.daemon import POLICY, daemons
from tests.lab import in_parallel, wait_for
from tests.probing import (WIRE_FAULTS, answered, apply, check_all, check_command, finding_of,
                           raised_on_ports)

QUICK = {"probes": {"check_probes": 256}}
ONE_RAIL = QUICK | {"ports": {"match": ["rail0"]}}


@pytest.fixture
def pair(lab):
    apply(lab.hosts[:2], QUICK)
    return lab.hosts[:2]


def test_a_clean_fabric_passes_straight_after_apply(lab):
    apply(lab.hosts, QUICK)
    for host, result in zip(lab.hosts, check_all(lab.hosts)):
        report = result.json()
        others = [rail for peer in lab.hosts if peer != host for rail in peer.rails]
        assert (result.rc, raised_on_ports(report)) == (0, set())
        assert answered(report) == {rail.ipv4 for rail in others} | {rail.ipv6 for rail in others}
        assert {(path["large_bytes"], path["arrival_ttl"]) for path in report["paths"]} == {
            (4096, 64)}
        assert finding_of(report, "path.loss", "rail1")["summary"] == "0 of 1,024 lost: under 0.3%"
        assert any("under load" in note for note in report["unchecked"])
    # Each host sends 1,024 requests and 1,024 replies in the RoCE class, and a quarter as many
    # in the control class.
    link = lab.hosts[0].rails[0].link
    assert link.counters(priority=3)["rx_frames"] == 2048
    assert link.counters(priority=0)["rx_frames"] >= 512


@pytest.mark.parametrize("faults", [("path.unreachable", "path.class"), ("path.loss", "path.flows"),
                                    ("path.mtu", "path.dscp")], ids="+".join)
def test_each_fault_is_named_on_its_rail(pair, faults):
    for fault, rail in zip(faults, pair[1].rails):
        WIRE_FAULTS[fault](rail.link)
    for result, peer in zip(check_all(pair), reversed(pair)):
        report = result.json()
        assert (result.rc, raised_on_ports(report)) == (4, set(zip(faults, ("rail0", "rail1"))))
        for fault, port in zip(faults, ("rail0", "rail1")):
            finding = finding_of(report, fault, port)
            assert (finding["blame"], finding["peer"]) == ("fabric", peer.name)
            assert finding["fix"] and finding["evidence"]


def test_cleared_ect_warns_and_congestion_marks_pass(pair):
    WIRE_FAULTS["path.ecn"](pair[1].rails[0].link)
    pair[1].rails[1].link.mark_ce()
    for result, direction in zip(check_all(pair), ("forward", "return")):
        report = result.json()
        assert (result.rc, raised_on_ports(report)) == (0, {("path.ecn", "rail0")})
        assert finding_of(report, "path.ecn")["evidence"]["direction"] == direction
        assert all(path["congestion_marks"] for path in report["paths"] if path["port"] == "rail1")


def test_delay_and_loss_in_the_control_class_pass(pair):
    pair[1].rails[0].link.delay(0.3)
    pair[1].rails[1].link.lose(0.2, dscp=0)
    for result in check_all(pair):
        report = result.json()
        assert (result.rc, raised_on_ports(report)) == (0, set())
        slow, _, lossy, _ = report["paths"]
        assert slow["roce"]["rtt_median_seconds"] > 0.29
        assert lossy["control"]["lost"] > 0


def test_a_dead_cable_and_a_port_that_is_down(pair):
    pair[1].rails[0].link.blackhole(direction="both")
    pair[1].rails[1].set_carrier(False)
    near, far = check_all(pair)
    assert (near.rc, raised_on_ports(near.json())) == (
        4, {("path.unreachable", "rail0"), ("peer.silent", "rail1")})
    assert "next hop" in finding_of(near.json(), "path.unreachable")["summary"]
    assert (far.rc, raised_on_ports(far.json())) == (
        1, {("path.unreachable", "rail0"), ("link.state", "rail1")})


def test_a_paused_priority_is_not_a_dead_class(lab):
    pair = lab.hosts[:2]
    apply(pair, ONE_RAIL)
    pair[1].rails[0].stall()
    bystander, source = check_all(pair)
    assert (source.rc, finding_of(source.json(), "pfc.storm.source")["status"]) == (1, "fail")
    assert bystander.rc in (3, 4)
    for report in (bystander.json(), source.json()):
        (finding,) = [each for each in report["findings"] if each["id"] in WIRE_FAULTS]
        assert finding["status"] == "unknown"
        assert "the priority was paused" in finding["summary"]


def test_only_the_peer_that_differs_is_blamed(lab):
    good, factory, _ = lab.hosts
    apply([good], ONE_RAIL)
    factory.write(POLICY, good.read(POLICY))
    ours, theirs = check_all([good, factory])
    assert (ours.rc, raised_on_ports(ours.json())) == (4, {("peer.mismatch", "rail0")})
    finding = finding_of(ours.json(), "peer.mismatch")
    assert finding["blame"] == "peer"
    assert "PFC off (here on), RoCE MTU 1024 (here 4096)" in finding["summary"]
    assert theirs.rc == 1
    assert ("peer.mismatch", "rail0") not in raised_on_ports(theirs.json())


def test_a_check_waits_for_its_peer_and_prints_a_table(lab):
    early, late, _ = lab.hosts
    apply([early, late], ONE_RAIL)
    # A name that it can only know for its own by asking.
    early.run("echo 127.0.0.1 alias >> /etc/hosts")
    waiting = early.start(check_command(f"alias,{late.mgmt_ip}", ""))
    wait_for(lambda: "14791" in early.run("ss -Hltn").stdout)
    assert late.run(check_command(early.name)).json()["verdict"] == "ready"
    table = waiting.wait(check=True).stdout
    assert re.search(r"rail0 +192\.0\.2\.11 \(10\.0\.0\.11\) +0/256 +0/64 ", table)
    assert "0 of 512 lost: under 0.59%" in table
    assert "alias" not in table


@pytest.mark.slow
def test_a_long_list_costs_no_more_and_silence_is_unknown(lab):
    *pair, alone = lab.hosts
    apply(lab.hosts, ONE_RAIL)
    nobody = "127.0.[1-4].[1-250]:9"
    runs = [host.start(check_command(f"{nobody},host[0-1]", "--json --timeout 16"))
            for host in pair]
    for peers, cause in ((nobody, "Connection refused"), (alone.name, "no other host")):
        result = alone.run(check_command(peers, "--json --timeout 4"), check=False)
        assert (result.rc, raised_on_ports(result.json())) == (3, {("peer.silent", None)})
        assert cause in result.stdout
    for run in runs:
        report = run.wait(check=True).json()
        assert len(answered(report)) == 2
        assert [finding["id"] for finding in report["findings"]].count("peer.silent") == 3
        assert "paths to 997 of the 1001 listed peers" in report["unchecked"]


def test_vlans_and_routed_ipv6(lab):
    def set_up(host):
        own, other = host.index, 1 - host.index
        host.run("ip -batch -", stdin=f"""
            address flush dev rail0 scope global
            link add link rail0 name rail0.5 type vlan id 5
            address add 10.5.0.{own + 1}/24 dev rail0.5
            link set rail0.5 up
            address flush dev rail1 scope global
            address add fd0{own + 1}::1/64 dev rail1 nodad
            route add fd0{other + 1}::/64 dev rail1
            """)

    pair = lab.hosts[:2]
    in_parallel(set_up, pair)
    apply(pair, QUICK)
    result, _ = check_all(pair)
    assert (result.rc, raised_on_ports(result.json())) == (0, set())
    assert answered(result.json()) == {"10.5.0.2", "fd02::1"}


def test_without_verbs_the_passive_checks_remain(lab):
    host = lab.hosts[0]
    apply([host], QUICK)
    host.run("mount -t tmpfs none /dev/infiniband")
    result = host.run(check_command("127.0.0.1:9"), check=False)
    report = result.json()
    assert result.rc == 3
    assert "/dev/infiniband" in finding_of(report, "gid.missing", "rail0")["fix"]
    assert "no port of this host can send" in finding_of(report, "peer.silent")["summary"]
    assert finding_of(report, "qos.pfc", "rail0")["status"] == "pass"


def test_bad_usage_is_named(lab):
    for arguments, cause in (("check --peers 'gpu[9-1]'", "runs backwards"),
                             ("check --peers @/tmp/absent", "/tmp/absent: No such file"),
                             ("daemon --peers a:b", "port must be"),
                             ("ping host1,host2", "one HOST"),
                             ("ping --port mgmt0 host0", "mgmt0 is not")):
        result = lab.hosts[0].run(f"roceguard {arguments}", check=False)
        assert (result.rc, cause in result.stderr) == (2, True), result


def test_the_responder_is_rate_limited_and_says_so(lab):
    ours, theirs, _ = lab.hosts
    apply([ours], ONE_RAIL | {"probes": {"ping_rate": 1000}})
    with daemons([theirs], ONE_RAIL | {"probes": {"answer_rate": 100}}):
        result = ours.run(f"roceguard ping --policy {POLICY} --count 3 --json host1", check=False)
    counts = [path["roce"] for path in result.json()["paths"]]
    assert 0 < sum(each["answered"] for each in counts) < sum(each["sent"] for each in counts)
    assert sum(each["lost"] for each in counts) == 0
    assert result.rc in (0, 3)


@pytest.mark.slow
def test_check_and_ping_against_daemons(lab):
    ours, theirs, _ = lab.hosts
    ping = f"roceguard ping --policy {POLICY} --port rail0"
    with daemons([ours, theirs], ONE_RAIL):
        result = ours.run(check_command("host[0-1]"), user="nobody", check=False)
        assert len(answered(result.json())) == 2
        assert raised_on_ports(result.json()) == set()

        lines = ours.run(f"{ping} --count 2 host1").stdout
        assert len(re.findall(r"rail0 to host1 \(10.0.0.11\): roce \d+/\d+ answered", lines)) == 2
        assert re.search(r"0 of \d+ lost: under", lines)
        assert ours.run(f"{ping} --timeout 2 host2", check=False).rc == 3

        WIRE_FAULTS["path.mtu"](theirs.rails[0].link)
        result = ours.run(f"{ping} --count 1 --json host1", check=False)
        assert (result.rc, raised_on_ports(result.json())) == (4, {("path.mtu", "rail0")})
        endless = ours.start(f"{ping} host1")
        endless.wait_for_output("path.mtu: ")
        endless.signal(signal.SIGINT)
        assert endless.wait().rc == 4
        assert "raise the MTU" in endless.stdout


def test_ping_ends_in_time_when_a_driver_hangs(lab):
    host = lab.hosts[0]
    host.rails[0].delay_counters(60)
    try:
        reader = host.start("exec ethtool -S rail0")
        wait_for(lambda: "stats" in host.read(f"/proc/{reader.pid}/stack"))
        result = host.run("roceguard ping --timeout 2 --json host1", check=False, timeout=15)
    finally:
        host.rails[0].delay_counters(0)
    assert (result.rc, result.json()["incomplete"]) == (3, True), result
    assert "the deadline passed" in result.stdout

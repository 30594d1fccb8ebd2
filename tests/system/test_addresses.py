"""`check --peers` where addresses are doubled or mistyped, and on fabrics that only look so."""

import pytest

from tests.daemon import daemons
from tests.lab import in_parallel, wait_for
from tests.probing import answered, apply, check_all, finding_of, raised_on_ports

QUICK = {"probes": {"check_probes": 256}}


def readdress(host, rail, address, family="-4"):
    host.run(f"ip {family} address flush dev {rail} scope global && "
             f"ip address add {address} dev {rail}")


def test_a_doubled_address_and_a_mistyped_subnet_are_named_by_every_host(lab):
    readdress(lab.hosts[1], "rail1", "10.0.1.10/24")
    readdress(lab.hosts[2], "rail0", "10.9.0.12/24")
    apply(lab.hosts, QUICK)
    for result, alone in zip(check_all(lab.hosts), ("that", "that", "this port's")):
        report = result.json()
        assert (result.rc, raised_on_ports(report)) == (
            4, {("address.duplicate", "rail1"), ("peer.mismatch", "rail0")}), result
        evidence = finding_of(report, "address.duplicate")["evidence"]
        assert evidence["address"] == "10.0.1.10"
        assert set(evidence["hosts"].split(",")) == {"host0", "host1"}
        summary = finding_of(report, "peer.mismatch")["summary"]
        assert "10.9.0.12/24" in summary and f"on {alone} subnet" in summary


def test_a_triangle_of_cables_is_ready(lab):
    def cable(host):
        others = [peer.index for peer in lab.hosts if peer != host]
        for rail, other in zip(("rail0", "rail1"), others):
            readdress(host, rail, f"10.8.{host.index + other}.{host.index + 1}/24", family="")

    lab.fabric.join_rails()
    in_parallel(cable, lab.hosts)
    lab.run_all("echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore")
    apply(lab.hosts, QUICK)
    for result in check_all(lab.hosts):
        report = result.json()
        assert (result.rc, raised_on_ports(report)) == (0, set()), result
        assert len(answered(report)) == len(report["paths"]) == 2


def test_a_port_that_no_probe_covered_is_unknown(lab):
    pair = lab.hosts[:2]
    apply(pair[:1], QUICK)
    apply(pair[1:], QUICK | {"ports": {"match": ["rail0"]}})
    wide, narrow = check_all(pair)
    assert (wide.rc, raised_on_ports(wide.json())) == (3, {("path.loss", "rail1")}), wide
    assert "10.0.1.10/24" in finding_of(wide.json(), "path.loss", "rail1")["summary"]
    assert narrow.rc == 0, narrow


@pytest.mark.slow
def test_daemons_raise_and_clear_a_doubled_address(lab):
    pair = lab.hosts[:2]

    def doubled(daemon):
        return any(each["id"] == "address.duplicate" for each in daemon.report()["findings"])

    with daemons(pair, QUICK) as running:
        assert not any(map(doubled, running))
        readdress(pair[1], "rail1", "10.0.1.10/24")
        wait_for(lambda: all(map(doubled, running)), timeout=40)
        readdress(pair[1], "rail1", "10.0.1.11/24")
        wait_for(lambda: not any(map(doubled, running)), timeout=40)

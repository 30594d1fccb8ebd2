"""Routes, link speed and width, firmware and waivers on one host."""

from tests.configuring import batch, check, observe, roceguard, set_policy
from tests.daemon import daemons
from tests.lab import wait_for
from tests.pci_tree import GpuServer
from tests.probing import finding_of


def judged(host, *prefixes):
    """The status of each such finding that does not pass, by id and port, without root."""
    report = roceguard(host, "show --json", user="nobody").json()
    return {(each["id"], each["port"]): each["status"] for each in report["findings"]
            if each["id"].startswith(prefixes) and each["status"] != "pass"}


def with_gids(host, counts):
    """The report, once the GID tables have caught up with the addresses."""
    def caught_up():
        report = observe(host)
        found = {port["name"]: len(port["gids"]) for port in report["ports"]}
        return [found.get(rail.netdev) for rail in host.rails] == counts and report

    return wait_for(caught_up)


def test_rails_in_vrfs_may_share_a_subnet(host):
    batch(host, "".join(f"""
        link add blue{n} up type vrf table {10 + n}
        address flush dev rail{n} scope global
        link set rail{n} master blue{n}
        address add 10.9.0.{n + 1}/24 dev rail{n}
        address add fd09::{n + 1}/64 dev rail{n} nodad""" for n in (0, 1)) + "\n")
    for rail in host.rails[:2]:
        rail.wait_for_link()
    routes = [each for each in with_gids(host, [2, 2, 2])["findings"]
              if each["id"].startswith("route.")]
    assert [each["status"] for each in routes] == ["pass"] * 6, routes


def test_a_stray_route_fails_only_where_it_breaks_rdma(host):
    stray = ("route.rail", "rail1")
    host.run("set -e; cd /proc/sys/net/ipv4/conf/all; echo 1 >arp_ignore; echo 2 >arp_announce;"
             "ip address del 10.0.1.10/24 dev rail1; ip address add 10.0.0.110/24 dev rail1")
    with_gids(host, [2, 2, 2])
    assert judged(host, "route.") == {}
    host.write("/proc/sys/net/ipv4/conf/rail1/rp_filter", "1")
    assert judged(host, "route.") == {stray: "fail"}

    # IPv6 takes the lower metric even when it is given the netdev.
    batch(host, """address flush dev rail1 scope global
                   address add fd00::110/64 dev rail1 nodad metric 999\n""")
    finding = finding_of(with_gids(host, [2, 1, 2]), *stray)
    assert (finding["status"], finding["evidence"]["bound_leaves_by"]) == ("fail", "rail0")
    host.run(finding["fix"])
    assert judged(host, "route.") == {}


def test_a_routed_rail_that_lost_its_route(host):
    batch(host, "".join(f"""
        address flush dev rail{n} scope global
        address add 10.8.{n}.1/31 dev rail{n}
        route add 10.8.0.0/16 via 10.8.{n}.0 metric {n}""" for n in range(3)) + "\n")
    with_gids(host, [1, 1, 1])
    assert judged(host, "route.") == {}
    host.run("ip route del 10.8.0.0/16 via 10.8.2.0")
    assert judged(host, "route.") == {("route.rail", "rail2"): "warn"}
    host.run("ip route add default via 10.8.2.0 table 102")
    assert "finds no route" in finding_of(observe(host), "route.rail", "rail2")["summary"]
    host.run("ip rule add from 10.8.2.1 table 102")
    assert judged(host, "route.") == {}


def test_a_rail_on_a_leafs_subnet_that_lost_its_route(host):
    lost = ("route.rail", "rail2")
    assert judged(host, "route.") == {}
    batch(host, "".join(f"route add 10.{20 + n}.0.0/16 via 10.0.{n}.1\n" for n in (0, 1)))
    assert judged(host, "route.") == {lost: "warn"}
    host.run("ip route add 10.22.0.0/16 via 10.0.2.1")
    assert finding_of(observe(host), *lost)["status"] == "pass"
    host.run("ip route del 10.22.0.0/16")
    finding = finding_of(observe(host), *lost)
    assert (finding["status"], finding["evidence"]["lost_prefix"]) == ("warn", "10.22.0.0/16")
    later = host.run("unshare --time --monotonic 61 roceguard show --json").json()
    assert finding_of(later, *lost)["status"] == "fail"

    # A route that the fabric gave is the fabric's to withdraw.
    host.run("ip route add 10.22.0.0/16 via 10.0.2.1 proto bgp; roceguard show;"
             "ip route del 10.22.0.0/16; roceguard show")
    later = host.run("unshare --time --monotonic 61 roceguard show --json").json()
    assert finding_of(later, *lost)["status"] == "warn"

    # With no rail left to compare with, only the past shows it.
    batch(host, "route del 10.20.0.0/16\nroute del 10.21.0.0/16\n")
    assert judged(host, "route.") == {("route.rail", f"rail{n}"): "warn" for n in range(3)}
    assert roceguard(host, "clear rail2 --json").json()["lost_routes"] == 1
    host.run("ip route add 10.21.0.0/16 dev rail1")
    assert set(judged(host, "route.")) == {("route.rail", "rail0")}


def test_a_router_for_each_rail_in_its_own_table_is_sound(host):
    batch(host, "".join(f"""
        address flush dev rail{n} scope global
        address add 10.8.{n}.1/31 dev rail{n}
        route add default via 10.8.{n}.0 table {100 + n}
        rule add from 10.8.{n}.1 table {100 + n}""" for n in range(3)) + "\n")
    with_gids(host, [1, 1, 1])
    assert judged(host, "route.") == {}
    host.run("ip route flush table 101")
    assert judged(host, "route.") == {("route.rail", "rail1"): "warn"}


def test_an_adapter_that_splits_its_lanes_is_not_too_narrow(host):
    server = GpuServer(host)
    shared, first, second = (rail.bdf for rail in host.rails)
    host.rails[0].set_speed(400_000)
    server.limit(shared, 32, 4)
    server.train(shared, 32, 4)
    # A card that could do with one faster slot, in two slower ones.
    host.rails[1].set_speed(800_000)
    server.limit(first, 64, 16)
    assert judged(host, "pcie.link") == {("pcie.link", "rail1"): "warn"}
    server.join(first, second)
    assert judged(host, "pcie.link") == {}
    server.train(shared, 32, 2)
    server.train(second, 32, 8)
    report = observe(host)
    assert [finding_of(report, "pcie.link", f"rail{n}")["summary"].split(" (")[0]
            for n in (0, 1)] == [f"the link of adapter {shared} trained at gen5x2",
                                 f"the link of adapter {second} trained at gen5x8"]


def test_only_the_policy_fails_a_slow_link_and_unequal_firmware_warns(host):
    host.rails[1].set_speed(100)
    host.run("lab-port rail0 partner_10g 1; lab-port rail2 older_firmware 1")
    assert judged(host, "link.speed", "firmware.mismatch") == {
        ("link.speed", "rail0"): "warn", ("link.speed", "rail1"): "warn",
        ("firmware.mismatch", ""): "warn"}
    assert finding_of(observe(host), "link.speed", "rail0")["evidence"]["both_ends_mbps"] == 10000
    host.rails[2].reload("bnxt")
    set_policy(host, speed_gbps=1)
    assert judged(host, "link.speed", "firmware.mismatch") == {("link.speed", "rail1"): "fail"}


def test_a_waiver_holds_until_it_expires_in_a_running_daemon_too(host):
    tomorrow = host.run("date -ud tomorrow +%F").stdout.strip()
    policy = {"ports": {"match": ["rail0"]}, "firmware": "ignore", "waivers": [
        {"id": "link.state", "port": "rail0", "expires": tomorrow, "reason": "cable ordered"}]}
    set_policy(host, **policy)
    with daemons([host], policy) as (daemon,):
        host.rails[0].set_carrier(False)
        finding = wait_for(lambda: (each := finding_of(daemon.report(), "link.state"))
                           and each["status"] == "fail" and each)
        assert finding["waived"] and finding["waiver"]["reason"] == "cable ordered"
        assert daemon.report()["verdict"] == "ready" and not daemon.is_raised("link.state")
        table = roceguard(host, "check --timeout 30").stdout
        assert "waived until" in table and "0 fail" in table and "1 waived" in table

        host.run("date -s '+3 days'")
        wait_for(lambda: daemon.is_raised("link.state"))
        assert "its waiver expired at" in daemon.process.stderr
        assert daemon.report()["verdict"] == "not-ready"
    assert finding_of(check(host, expect=1), "link.state")["waived"] is False

"""Carrier drops over hours: in a series of checks, in the daemon, and after a repair."""

import pytest

from tests.configuring import check, observe, roceguard, set_policy
from tests.daemon import daemons
from tests.lab import wait_for


def bounce(rail, times=1):
    rail.host.run(f"for n in $(seq {times}); do lab-port {rail.netdev} carrier 0;"
                  f"lab-port {rail.netdev} carrier 1; done")
    rail.wait_for_link()


def flaps(report):
    """The status and count of each link.flap that does not pass. Each port has exactly one."""
    found = [each for each in report["findings"] if each["id"] == "link.flap"]
    assert [each["port"] for each in found] == [port["name"] for port in report["ports"]]
    return {each["port"]: (each["status"], each["evidence"]["count"])
            for each in found if each["status"] != "pass"}


def hours_later(host, hours):
    return host.run(f"unshare --time --monotonic {hours * 3600} roceguard show --json").json()


def test_a_series_of_checks_counts_drops_until_they_are_cleared(host):
    rail = host.rails[0]
    set_policy(host, rail)
    roceguard(host, "apply")
    bounce(rail)
    assert flaps(check(host, expect=0)) == {"rail0": ("warn", 1)}
    host.run("date -s '+3 days'")
    bounce(rail, 2)
    assert flaps(check(host, expect=1, user="nobody")) == {"rail0": ("fail", 3)}
    assert "only root" in roceguard(host, "clear rail0", expect=2, user="nobody").stderr
    assert host.run("find /run/roceguard -writable", user="nobody").stdout == ""
    assert "did you mean rail" in roceguard(host, "clear rial0", expect=2).stderr
    assert "3 carrier drops" in roceguard(host, "clear rail0").stdout
    assert flaps(observe(host)) == {}
    bounce(rail, 5)
    assert flaps(hours_later(host, 13)) == {"rail0": ("warn", 5)}


def test_only_drops_that_nothing_explains_count(host):
    rail = host.rails[0]
    observe(host)
    bounce(rail)
    set_policy(host, rail)
    roceguard(host, "apply")
    roceguard(host, "rollback")
    assert int(host.read("/sys/class/net/rail0/carrier_down_count")) >= 3
    for cause in (lambda: host.run("for n in 1 2 3; do ip link set rail0 down;"
                                   "ip link set rail0 up; done"),
                  lambda: (host.run("ethtool -K rail0 gro off"), bounce(rail)),
                  rail.make_lossless, rail.reload):
        cause()
        rail.wait_for_link()
        assert flaps(observe(host)) == {"rail0": ("warn", 1)}


def test_setting_a_port_down_shows_with_ipv6_turned_off_too(host):
    rail = host.rails[0]
    host.write("/proc/sys/net/ipv6/conf/rail0/disable_ipv6", "1")
    observe(host)
    bounce(rail, 3)
    assert flaps(observe(host)) == {"rail0": ("fail", 3)}
    host.run("ip link set rail0 down; ip link set rail0 up")
    rail.wait_for_link()
    assert flaps(observe(host)) == {"rail0": ("fail", 3)}


def test_a_first_check_takes_what_boot_cannot_explain(host):
    bounce(host.rails[0], 14)
    bounce(host.rails[1], 5)
    assert flaps(observe(host)) == {"rail0": ("warn", 4)}


@pytest.mark.slow
def test_a_killed_apply_excuses_only_its_own_drops(host):
    rail = host.rails[0]
    set_policy(host, rail)
    rail.kill_writer(3)
    assert host.run("roceguard apply", check=False).rc
    bounce(rail, 3)
    assert flaps(observe(host)) == {}
    bounce(rail)
    assert flaps(observe(host)) == {"rail0": ("warn", 1)}


def test_the_daemon_counts_drops_and_hears_of_a_repair(host):
    rail = host.rails[0]
    with daemons([host]) as (daemon,):
        bounce(rail)
        wait_for(lambda: flaps(daemon.report()) == {"rail0": ("warn", 1)})
        bounce(rail, 2)
        wait_for(lambda: flaps(daemon.report()) == {"rail0": ("fail", 3)})
        roceguard(host, "clear rail0")
        wait_for(lambda: not flaps(daemon.report()))

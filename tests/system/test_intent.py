"""Whose wishes a host is judged by, and the rails that it is expected to have."""

import json

import pytest

from tests.configuring import (POLICY, assert_lossless, check, first_rail, observe, raised,
                               roceguard, set_policy)
from tests.daemon import Daemon, Metrics
from tests.lab import wait_for
from tests.probing import finding_of
from tests.recipes import RECIPES, default_tos, enter

APPLIED = "/var/lib/roceguard/applied.json"


def statuses(report):
    return {each["id"]: each["status"] for each in report["findings"]
            if each["status"] in ("warn", "fail")}


def only_rail0(host):
    host.run("ip link set rail1 down; ip link set rail2 down")
    host.rails[0].set_retrain_time(0.05)
    return host.rails[0]


def reboot(host):
    """What a reboot leaves: the files in /var, from another boot, and factory settings."""
    host.run("sed -i \"s/$(cat /proc/sys/kernel/random/boot_id)/earlier/g\" /var/lib/roceguard/*;"
             "rm -rf /run/roceguard/*")
    for rail in host.rails:
        rail.factory_reset()


def test_a_factory_host_is_unknown_until_it_is_declared_lossy(host):
    report = check(host, expect=3)
    assert (report["intent"], raised(report)) == ("none", set())
    missing = finding_of(report, "policy.missing")
    assert missing["status"] == "unknown" and "roceguard apply" in missing["fix"]
    assert roceguard(host, "plan --json").json()["changes"]
    host.run(missing["fix"].split("say so: ")[1])
    assert json.loads(host.read(POLICY))["profile"] == "lossy"
    report = check(host, expect=0)
    assert (report["intent"], raised(report)) == ("policy", set())
    assert roceguard(host, "plan --json").json()["changes"] == []


def test_what_was_applied_outlives_a_reboot_until_it_is_rolled_back(host):
    rail = only_rail0(host)
    host.write("/tmp/p.json", '{"roce": {"dscp": 40, "priority": 5}, "peers": "secret"}')
    roceguard(host, "apply --policy /tmp/p.json")
    host.run("rm /tmp/p.json")
    report = observe(host)
    assert (report["intent"], raised(report)) == ("applied", set())
    assert "secret" not in host.read(APPLIED)
    reboot(host)
    assert finding_of(check(host, expect=1), "qos.pfc")["evidence"]["wanted_pfc"] == "5"
    roceguard(host, "apply")
    assert rail.state()["pfc"] == [5]
    reboot(host)
    assert "forgotten" in roceguard(host, "rollback").stderr
    assert observe(host)["intent"] == "none"


def test_a_record_of_format_1_opens_and_a_damaged_one_drains_nothing(host):
    host.run(f"cp /lab/tests/unit/formats/applied-1.json {APPLIED}")
    report = observe(host)
    assert (report["intent"], report["ports"][0]["classes"]["roce_dscp"]) == ("applied", 40)
    assert [port["name"] for port in report["ports"] if port["lost"]] == ["rail9"]
    host.run(f"truncate -s 100 {APPLIED}")
    assert "damaged" in roceguard(host, "check --timeout 30", expect=3).stderr


def test_a_rollback_leads_back_to_the_intent_before_that_apply(host):
    rail = only_rail0(host)
    roceguard(host, "apply")
    host.write("/tmp/p.json", '{"mtu": 9000}')
    for _ in ("changes the MTU", "changes nothing"):
        roceguard(host, "apply --policy /tmp/p.json")
    roceguard(host, "rollback")
    report = observe(host)
    assert (report["intent"], raised(report), rail.state()["mtu"]) == ("applied", set(), 4200)


def test_only_force_replaces_a_set_up_of_the_hosts_own(host):
    rail = only_rail0(host)
    RECIPES["switch-vendor"].enter_on(rail)
    plan = roceguard(host, "plan --json")
    assert plan.json()["changes"] == [] and "roceguard init" in plan.stderr
    roceguard(host, "apply --force")
    assert_lossless(rail)
    assert observe(host)["intent"] == "applied"
    roceguard(host, "rollback")
    report = observe(host)
    assert (report["intent"], report["ports"][0]["classes"]["roce_dscp"]) == ("host", 40)


def test_an_apply_that_was_killed_is_finished_and_one_that_failed_is_no_intent(host):
    host.rails[0].fail_write(1)
    roceguard(host, "apply", expect=1)
    assert observe(host)["intent"] == "none"
    host.rails[1].kill_writer(1)
    assert host.run("roceguard apply", check=False).rc != 0
    roceguard(host, "apply")
    assert_lossless(host.rails[1])


def test_an_apply_that_may_write_nothing_is_no_intent(host):
    only_rail0(host)
    host.run("ip route add default via 10.0.0.1 metric 500")
    roceguard(host, "apply", expect=1)
    assert observe(host)["intent"] == "none"


def test_a_policy_fails_what_it_states_and_only_warns_of_our_taste(host):
    rail = first_rail(host)
    RECIPES["least"].enter_on(rail)
    assert statuses(check(host, expect=0)) == {"qos.ets": "warn", "qos.tos": "warn",
                                               "irq.affinity": "warn"}
    set_policy(host, rail, ets={"roce_share": 50})
    assert statuses(observe(host))["qos.ets"] == "fail"
    set_policy(host, rail)
    rail.set_speed(400_000)
    assert statuses(observe(host))["qos.buffer"] == "fail"


def test_a_port_without_pfc_beside_lossless_ones_is_named_and_gets_no_jobs(host):
    for rail in host.rails[:2]:
        RECIPES["switch-vendor"].enter_on(rail)
    report = check(host, expect=0)
    assert statuses(report) == {"qos.pfc": "warn"}
    assert "unlike rail0" in finding_of(report, "qos.pfc", "rail2")["summary"]
    assert roceguard(host, "env --json").json()["variables"]["NCCL_IB_HCA"] == "=rxe0:1,rxe1:1"
    enter(host.rails[1], default_tos(106))
    assert "priority 3; PFC is on priority 5" in finding_of(
        check(host, expect=1), "qos.dscp", "rail1")["summary"]


def test_a_broken_policy_stops_neither_explain_nor_init_nor_rollback(host):
    rail = only_rail0(host)
    roceguard(host, "apply")
    host.write(POLICY, '{"mtu": ')
    roceguard(host, "check", expect=2)
    assert "policy.json:1" in roceguard(host, "explain pfc.stall").stderr
    assert roceguard(host, "init").json()["pfc"] == [3]
    roceguard(host, "rollback")
    assert rail.state()["pfc"] == []


# In PCI order, rail2 is the middle one.
LOSSES = {
    "address": ("ip address flush dev rail2 scope global", "gid.missing"),
    "down": ("ip link set rail2 down", "link.state"),
    "driver": ("lab-port rail2 unload", "link.state"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_rail_that_was_applied_to_and_is_lost_fails_until_it_is_retired(host, loss):
    command, finding_id = LOSSES[loss]
    roceguard(host, "apply")
    numbers = {port["name"]: port["rail"] for port in observe(host)["ports"]}
    host.run(command)
    report = check(host, expect=1)
    assert statuses(report) == {finding_id: "fail"}
    assert "roceguard retire rail2" in finding_of(report, finding_id, "rail2")["fix"]
    assert {port["name"]: port["rail"] for port in report["ports"]} == numbers
    roceguard(host, "apply")
    assert observe(host)["verdict"] == "not-ready"
    assert "still a rail" in roceguard(host, "retire rail0", expect=2).stderr
    roceguard(host, "retire rail2")
    assert observe(host)["verdict"] == "ready"


def test_the_daemon_names_a_lost_rail_and_its_series_stays(host):
    def up():
        metrics = Metrics(daemon.get("/metrics"))
        return [metrics.values("port_up", port=rail.netdev) for rail in host.rails]

    roceguard(host, "apply")
    daemon = Daemon(host)
    daemon.wait_until_watching()
    host.rails[1].unload()
    wait_for(lambda: daemon.is_raised("link.state", "rail1") and up() == [[1], [0], [1]])
    host.rails[1].load()
    wait_for(lambda: not daemon.is_raised("link.state", "rail1") and up() == [[1], [1], [1]])


def test_a_rail_that_was_renamed_handed_to_a_pod_or_left_out_of_the_policy_is_not_lost(host):
    roceguard(host, "apply")
    host.run("set -e; ip link set rail0 name east; ip netns add pod; ip link set rail1 netns pod")
    try:
        assert observe(host)["verdict"] == "ready"
    finally:
        host.run("ip -n pod link set rail1 netns 1; ip link set east name rail0")
    assert observe(host)["verdict"] == "not-ready"
    set_policy(host, "rail[02]")
    assert observe(host)["verdict"] == "ready"


def test_a_rail_that_was_only_seen_is_not_ready_when_lost_and_drains_nothing(host):
    host.run("ip link set rail2 down")
    for rail in host.rails[:2]:
        RECIPES["least"].enter_on(rail)
    assert observe(host)["verdict"] == "ready"
    host.rails[1].unload()
    report = check(host, expect=3)
    assert finding_of(report, "link.state", "rail1")["status"] == "unknown"
    roceguard(host, "retire rxe1")
    assert observe(host)["verdict"] == "ready"


def test_rails_that_each_have_a_default_route_are_judged_and_never_written(host):
    for rail in host.rails:
        RECIPES["least"].enter_on(rail)
        enter(rail, "ip route add default via 10.0.$RAIL.1 metric $((100 + RAIL))")
    report = observe(host)
    assert (report["verdict"], len(report["ports"])) == ("ready", 3)
    assert all(port["protected"] for port in report["ports"])

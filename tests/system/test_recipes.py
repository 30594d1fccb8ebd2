"""Clusters that somebody else set up are ready with no policy, until a host or switch departs."""

import pytest

from tests.configuring import POLICY, raised, roceguard
from tests.lab import in_parallel
from tests.recipes import RECIPES, enter

IN_CI = ("doroce", "oracle", "vlan")
NAMES = [name if name in IN_CI else pytest.param(name, marks=pytest.mark.slow) for name in RECIPES]


def set_up(lab, recipe):
    rails = lab.rail(0)[:2]

    def on(rail):
        rail.host.run("ip link set rail1 down")
        recipe.enter_on(rail)

    in_parallel(on, rails)
    return rails


def check_pair(rails):
    return in_parallel(lambda rail: rail.host.run("roceguard check --peers host0,host1 --json",
                                                  check=False, timeout=90), rails)


def failures(result):
    return {each["id"] for each in result.json()["findings"] if each["status"] == "fail"}


@pytest.mark.parametrize("name", NAMES)
def test_a_recipe_is_ready_and_probed_in_its_class_until_one_host_departs(lab, name):
    recipe = RECIPES[name]
    rails = set_up(lab, recipe)
    for rail, result in zip(rails, check_pair(rails)):
        report = result.json()
        assert (result.rc, report["intent"], raised(report)) == (0, "host", set()), result
        classes = report["ports"][0]["classes"]
        assert (classes["roce_dscp"], classes["roce_priority"]) == (recipe.dscp, recipe.priority)
        answered = sum(path["roce"]["answered"] for path in report["paths"])
        assert rail.link.counters(priority=recipe.priority)["rx_frames"] >= answered >= 1000

    enter(rails[1], recipe.departure)
    sound, departed = check_pair(rails)
    assert sound.rc == 4 and "peer.mismatch" in failures(sound), sound
    assert departed.rc != 0 and failures(departed) & {"qos.dscp", "peer.mismatch"}, departed


@pytest.mark.parametrize("name", [name if name == "sonic" else pytest.param(
    name, marks=pytest.mark.slow) for name in RECIPES])
def test_a_switch_that_departs_from_the_recipe_is_named_and_drains_nobody(lab, name):
    recipe = RECIPES[name]
    rails = set_up(lab, recipe)
    rails[1].link.set_pfc([7])
    near, far = check_pair(rails)
    assert (near.rc, far.rc, failures(far)) == (0, 4, {"switch.pfc"}), far
    assert far.json()["ports"][0]["neighbour"] is None
    if recipe.by_tag:
        return
    rails[1].link.set_pfc(recipe.switch_pfc or [recipe.priority])
    rails[1].link.rewrite_dscp(1, only=recipe.dscp)
    results = check_pair(rails)
    assert [result.rc for result in results] == [4, 4], results
    assert all("path.dscp" in failures(result) for result in results)


@pytest.mark.parametrize("name", RECIPES)
def test_every_command_follows_the_recipe_and_none_overwrites_it(host, name):
    recipe, rail = RECIPES[name], host.rails[0]
    host.run("ip link set rail1 down; ip link set rail2 down")
    recipe.enter_on(rail)
    rail.clear_writes()
    report = roceguard(host, "show --json").json()
    assert (report["intent"], report["verdict"], raised(report)) == ("host", "ready", set())

    variables = roceguard(host, "env --json").json()["variables"]
    assert int(variables["NCCL_IB_TC"]) == (recipe.tos or recipe.dscp * 4 + 2)
    assert int(variables["NCCL_IB_SL"]) == recipe.priority
    switch = roceguard(host, "switch-config --json").json()
    assert switch["pfc"] == list(recipe.switch_pfc or [recipe.priority])
    assert switch["dscp_priority"][recipe.dscp] == recipe.priority
    assert "roceguard init" in roceguard(host, "apply", expect=2).stderr

    assert roceguard(host, f"init >{POLICY}").stderr.count("policy") == 0
    assert roceguard(host, "plan --json").json()["changes"] == []
    drafted = roceguard(host, "show --json").json()
    assert (drafted["intent"], drafted["verdict"], raised(drafted)) == ("policy", "ready", set())
    assert all(drafted["ports"][0]["classes"][key] == report["ports"][0]["classes"][key]
               for key in ("roce_dscp", "roce_priority", "pfc", "trust"))
    assert rail.writes() == []

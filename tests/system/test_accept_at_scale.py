"""`accept` on made-up clusters, larger than the lab. These need no lab."""

import json
from xml.etree import ElementTree

import pytest

from tests.fleet_reports import Fleet
from tests.loopback import BINARY, run
from tests.simulated_agents import LINK, Cluster


@pytest.fixture
def cluster():
    return Cluster(hosts=48, rails=2, leaf_size=4)


def alarms(result):
    return [each for each in result.report["findings"] if each["status"] in ("warn", "fail")]


def reasons(result):
    return {host["name"]: host["reason"] for host in result.report["hosts"] if "reason" in host}


def test_a_sound_cluster_passes_in_rounds_that_grow_with_its_logarithm(tmp_path):
    rounds = []
    for hosts in (16, 64, 256):
        cluster = Cluster(hosts, rails=2, leaf_size=4)
        result = cluster.accept(tmp_path)
        assert (result.rc, alarms(result), result.hosts("good")) == (0, [], cluster.names), result
        rounds.append(result.report["load"]["rounds"])
    assert max(rounds[1] - rounds[0], rounds[2] - rounds[1]) <= 3 and rounds[0] <= 14, rounds
    load = result.report["load"]
    assert 0.9 * LINK < load["median_bits_per_second"] < LINK
    assert 1 < load["oversubscription"] < 2
    assert load["tcp"][0]["tcp"]["cpu_seconds_per_gigabyte"] > (
        100 * load["tcp"][0]["rdma"]["cpu_seconds_per_gigabyte"])
    assert "about" in result.stderr and "report.html" in result.stderr
    assert not ElementTree.parse(result.directory / "junit.xml").findall(".//failure")


def test_slow_ports_are_named_even_as_each_others_partners(cluster, tmp_path):
    cluster.slow = {("tx", 4, 0): 0.1, ("rx", 5, 0): 0.1, ("tx", 30, 1): 0.5, ("rx", 30, 1): 0.5}
    result = cluster.accept(tmp_path)
    assert {(each["host"], each["port"], each["status"]) for each in alarms(result)} == {
        ("gpu04", "rdma0", "fail"), ("gpu05", "rdma0", "fail"), ("gpu30", "rdma1", "warn")}, result
    assert "sends slowly" in reasons(result)["gpu04"]
    assert "receives slowly" in reasons(result)["gpu05"]
    assert (result.rc, result.hosts("bad"), len(result.hosts("good"))) == (
        1, ["gpu04", "gpu05"], 46)


@pytest.mark.parametrize("rdma_alone, words", [(True, "so it is the RDMA path"),
                                               (False, "so it is the link")])
def test_tcp_tells_a_slow_link_from_a_slow_rdma_path(cluster, tmp_path, rdma_alone, words):
    cluster.slow, cluster.slow_for_rdma_alone = {("rx", 9, 1): 0.02}, rdma_alone
    (cause,) = alarms(cluster.accept(tmp_path))
    assert cause["host"] == "gpu09" and words in cause["summary"]


@pytest.mark.parametrize("links, words", [
    ([(way, 3, 1, 1) for way in ("up", "down")], "an uplink of leaf1-03 is slow"),
    ([("up", 3, spine, 1) for spine in range(4)], "an uplink of leaf1-03 is slow"),
    ([(way, host, 1) for host in range(12, 16) for way in ("tx", "rx")],
     "every port on leaf1-03 is slow"),
], ids=["one uplink", "all uplinks", "leaf"])
def test_a_slow_uplink_or_leaf_is_named_and_no_host(cluster, tmp_path, links, words):
    cluster.slow = dict.fromkeys(links, 0.02)
    result = cluster.accept(tmp_path)
    assert [each["summary"].split(":")[0] for each in alarms(result)] == [words], result
    assert (result.rc, result.hosts("bad"), list(reasons(result))) == (1, [], cluster.names[12:16])


@pytest.mark.parametrize("lldp", [True, False])
def test_slow_spines_condemn_no_host(tmp_path, lldp):
    cluster = Cluster(hosts=16, rails=1, leaf_size=4)
    cluster.slow = {("up", leaf, spine, 0): 0.02 for leaf in range(4) for spine in range(4)}
    for report in cluster.fleet.reports * (not lldp):
        del report["ports"][0]["neighbour"]
    result = cluster.accept(tmp_path)
    assert (result.rc, result.hosts("bad")) == (1, []), result
    assert not lldp or ("spines" in result.report["summary"] and not result.hosts("good"))


@pytest.mark.parametrize("hosts, slow, good, bad, words", [
    (8, {("tx", 2, 0): 0}, 7, ["gpu2"], "gpu2 rdma0"),
    (9, {("tx", 8, 0): 0.05, ("rx", 8, 0): 0.05}, 8, [], "gpu8 rdma0, or an uplink of leaf0-02"),
    (2, {("rx", 0, 0): 0.05}, 0, [], "gpu0"),
], ids=["mute", "alone on its leaf", "one of two"])
def test_a_port_that_may_be_slow_is_never_good(tmp_path, hosts, slow, good, bad, words):
    cluster = Cluster(hosts, rails=1, leaf_size=4)
    cluster.slow = slow
    result = cluster.accept(tmp_path)
    assert (result.rc, len(result.hosts("good")), result.hosts("bad")) == (1, good, bad), result
    assert words in result.stdout


def test_a_flow_that_was_slow_once_raises_nothing(cluster, tmp_path):
    cluster.stumbles = {7, 20}
    result = cluster.accept(tmp_path)
    assert (result.rc, alarms(result)) == (0, []), result
    assert any("slow once, and not when tried again" in each for each in result.report["measured"])


def test_hosts_that_cannot_take_part_are_reported_and_the_rest_go_on(cluster, tmp_path):
    cluster.versions, cluster.busy = {4: "0.0.1"}, {5: "python has 16 queue pairs on rdma0"}
    cluster.leaves_at = {6: "probe", 10: "run"}
    result = cluster.accept(tmp_path, "--timeout", 4, "--remote", "/nowhere/roceguard", scripts={
        "gpu00": "echo 'ssh: connect to host gpu00 port 22: No route to host' >&2; exit 255",
        "gpu01": "exec sleep 600", "gpu02": 'exec sh -c "$1"', "gpu03": "echo '@roceguard {'"})
    expected = {"gpu00": "No route to host", "gpu01": "did not answer in 4 s",
                "gpu02": "not installed", "gpu03": "cannot be read", "gpu04": "another version",
                "gpu05": "left alone", "gpu06": "while it was probing", "gpu10": "under load"}
    assert {name: expected.get(name, "?") in why for name, why in reasons(result).items()} == (
        dict.fromkeys(expected, True)), reasons(result)
    assert (result.rc, alarms(result), len(result.hosts("good"))) == (3, [], 40), result
    assert result.hosts("bad") == [name for name in expected if name != "gpu05"]
    assert 5 not in cluster.loaded
    assert cluster.accept(tmp_path, "--force", hosts=["gpu05", "gpu07"]).hosts("good") == [
        "gpu05", "gpu07"]


def test_a_launcher_that_reaches_no_host_condemns_none(cluster, tmp_path):
    result = cluster.accept(tmp_path, hosts=cluster.names[:3], scripts=dict.fromkeys(
        cluster.names, "echo 'ssh: Could not resolve hostname' >&2; exit 255"))
    assert (result.rc, result.hosts("good"), result.hosts("bad")) == (3, [], []), result
    assert "Could not resolve" in result.report["summary"]


def test_a_refused_login_and_a_missing_rail_are_neither_good_nor_bad(cluster, tmp_path):
    for host in (3, 7):
        cluster.fleet.reports[host]["ports"].pop()
    result = cluster.accept(tmp_path, scripts={
        "gpu09": "echo 'Host key verification failed.' >&2; exit 255"})
    assert (result.rc, result.hosts("bad"), list(reasons(result))) == (
        3, [], ["gpu03", "gpu07", "gpu09"]), result


def test_the_real_agent_on_a_host_without_ports_is_not_passed(cluster, tmp_path):
    if run("show").returncode != 3:
        pytest.skip("this machine has RoCE ports")
    result = cluster.accept(tmp_path, "--remote", BINARY, hosts=cluster.names[:3],
                            scripts={"gpu00": 'exec sh -c "$1"'})
    assert result.rc != 0 and result.hosts("good") == ["gpu01", "gpu02"], result


def test_losslessness_that_was_not_shown_does_not_pass(cluster, tmp_path):
    cluster.fleet.add_finding(3, 0, "load.lossless", status="unknown")
    cluster.fleet.reports[3]["verdict"] = "unknown"
    result = cluster.accept(tmp_path)
    assert result.rc == 3 and "losslessness was not shown on 1 of 96" in result.report["summary"]


@pytest.mark.parametrize("name", ["-oProxyCommand=touch${IFS}made", "a;touch${IFS}made",
                                  "$(touch made)", "a'b"])
def test_a_host_name_that_is_not_one_reaches_no_command_line(cluster, tmp_path, name):
    result = cluster.accept(tmp_path, hosts=["gpu00", "gpu01", name])
    assert result.rc == 2 and "line 3" in result.stderr, result
    assert not (tmp_path / "made").exists() and not cluster.loaded


def test_a_baseline_shows_what_changed(cluster, tmp_path):
    before = cluster.accept(tmp_path, out="before").directory
    (same,) = cluster.accept(tmp_path, "--baseline", before).report["changes"]
    assert same.startswith("nothing on these 48 hosts")
    cluster.fleet.reports[2]["ports"][1]["neighbour"]["port"] = "swp33"
    cluster.slow = {(way, host, 0): 0.1 for way in ("tx", "rx") for host in (0, 1)}
    result = cluster.accept(tmp_path, "--baseline", before, hosts=cluster.names[:4])
    changes = "\n".join(result.report["changes"])
    assert result.hosts("bad") == ["gpu00", "gpu01"], result
    assert "swp33" in changes and "gpu00 rdma0" in changes and "gpu03" not in changes, changes
    (before / "report.json").write_text("{")
    assert "--baseline" in cluster.accept(tmp_path, "--baseline", before).stderr


def test_a_fault_is_mended_only_once_it_was_tested_again(cluster, tmp_path):
    def is_mended():
        changes = cluster.accept(tmp_path, "--baseline", before).report["changes"]
        return any(each.startswith("mended") for each in changes)

    cluster.slow = {("up", 0, spine, 0): 0.02 for spine in range(4)}
    before = cluster.accept(tmp_path, out="before").directory
    cluster.busy = dict.fromkeys(range(4), "it is in use")
    assert not is_mended()
    cluster.busy, cluster.slow = {}, {}
    assert is_mended()


def test_hosts_that_lost_packets_are_not_good_even_beside_a_port_that_is_blamed(cluster, tmp_path):
    for host, evidence in ((0, {"discards": 9}), (20, {"gaps_received": 9})):
        cluster.fleet.add_finding(host, 0, "load.lossless", evidence=evidence)
    result = cluster.accept(tmp_path)
    assert (result.hosts("bad"), list(reasons(result))) == (["gpu00"], ["gpu00", "gpu20"]), result


def test_a_repaired_host_meets_only_a_few_good_ones(cluster, tmp_path):
    cluster.slow = {("tx", 21, 0): 0.1}
    result = cluster.accept(tmp_path, "--against", "gpu[00-47]", hosts=["gpu21"])
    assert (result.rc, result.hosts("bad"), cluster.loaded) == (1, ["gpu21"], set(range(19, 24)))


def test_the_sites_own_test_is_ranked_with_ours(tmp_path):
    cluster = Cluster(hosts=8, rails=1, leaf_size=4)
    result = cluster.accept(tmp_path, "--nccl-tests", """
        case $HOSTS in *gpu5*) rate=3.1;; *) rate=44.2;; esac
        echo "# Avg bus bandwidth    : $rate " """)
    (cause,) = alarms(result)
    assert cause["host"] == "gpu5" and "not in our load" in cause["summary"], result
    assert not any("GPU memory" in line for line in result.report["unchecked"])
    failed = cluster.accept(tmp_path, "--nccl-tests", "echo no mpirun here >&2; exit 127")
    assert failed.rc == 3 and "no mpirun here" in failed.report["summary"], failed
    assert any("GPU memory was not tested" in line for line in failed.report["unchecked"])


def test_fabric_locates_a_slow_port_in_the_reports_of_check_load(tmp_path):
    fleet = Fleet(hosts=8, rails=1, leaf_size=8)
    fleet.load_in_a_ring(slow=3)
    fleet.save(tmp_path / "reports")
    result = run("fabric", "--json", "--from", tmp_path / "reports")
    (cause,) = json.loads(result.stdout)["findings"]
    assert (cause["id"], cause["host"], cause["symptoms"]) == ("fabric.link", "gpu3", 4)
    assert "sends and receives slowly" in cause["summary"]

"""`accept` on the lab's guests, through real sshd and real Slurm."""

import json
import signal
import time
from xml.etree import ElementTree

import pytest

from tests.lab import wait_for
from tests.lab.traffic import ENDLESS, Flow
from tests.login_node import LINK_MBPS, QUICK, LoginNode, make_sound
from tests.loopback import run
from tests.slurm import Slurm

ALL = ["host0", "host1", "host2", "host3"]


class ThroughSlurm:
    """The first guest is the login node."""

    def __init__(self, lab):
        self._host = lab.hosts[0]
        Slurm(lab.hosts)

    def accept(self):
        result = self._host.run("roceguard accept --launcher srun --hosts slurm --timeout 40 "
                                "--out /tmp/out", check=False, timeout=400)
        print(result)
        return result.rc, json.loads(self._host.read("/tmp/out/report.json"))


class ThroughSsh:
    def __init__(self, lab, scratch):
        self._node = LoginNode(lab.hosts, scratch)

    def accept(self):
        result = self._node.accept("--timeout", "20")
        print(result)
        assert result.hosts("good") == graded(result.report, "good")
        assert result.hosts("bad") == graded(result.report, "bad")
        return result.rc, result.report


@pytest.fixture
def through(tmp_path):
    def start(launcher, lab):
        make_sound(lab)
        return ThroughSsh(lab, tmp_path) if launcher == "ssh" else ThroughSlurm(lab)

    return start


def launchers(quick):
    return pytest.mark.parametrize("launcher", [
        pytest.param("ssh", marks=() if quick else pytest.mark.slow),
        pytest.param("srun", marks=pytest.mark.slow)])


def graded(report, grade):
    return [host["name"] for host in report["hosts"] if host["grade"] == grade]


def alarms(report):
    return [each for each in report["findings"] if each["status"] in ("warn", "fail")]


def only_alarm(answer):
    code, report = answer
    assert (code, len(alarms(report))) == (1, 1), alarms(report)
    return alarms(report)[0]


@launchers(quick=True)
def test_four_sound_guests_pass(leaf_spine, through, launcher):
    code, report = through(launcher, leaf_spine).accept()
    assert (code, alarms(report), graded(report, "good")) == (0, [], ALL)
    load = report["load"]
    assert (load["ports"], load["unproven_ports"]) == (4, 0)
    assert 0.5 < load["median_bits_per_second"] / (LINK_MBPS * 1e6) < 1.1
    assert load["bisection_bits_per_second"] > 0 and load["oversubscription"] >= 1
    assert load["loaded_rtt_median_seconds"] > 0
    assert load["tcp"][0]["tcp"]["bits_per_second"] > 0
    assert [port["switch_port"] for port in report["ports"]] == [
        rail.link.port for rail in leaf_spine.rail(0)]
    assert any("GPU memory was not tested" in line for line in report["unchecked"])
    assert leaf_spine.fabric.counters()["pauses_sent"]


@launchers(quick=False)
def test_a_slow_port_is_named_and_not_its_partners(leaf_spine, through, launcher):
    node = through(launcher, leaf_spine)
    leaf_spine.rail(0)[1].link.set_rate(3)
    answer = node.accept()
    cause = only_alarm(answer)
    assert (cause["id"], cause["host"], cause["port"]) == ("fabric.link", "host1", "rail0")
    assert "receives slowly" in cause["summary"] and cause["evidence"]["tcp_bits_per_second"] < 6e6
    assert (graded(answer[1], "bad"), len(graded(answer[1], "good"))) == (["host1"], 3)


@launchers(quick=False)
def test_a_slow_uplink_is_named_and_no_host(leaf_spine, through, launcher):
    node = through(launcher, leaf_spine)
    for ends in (("leaf0", "spine1"), ("spine1", "leaf0")):
        leaf_spine.fabric.trunk(*ends).set_rate(2)
    answer = node.accept()
    cause = only_alarm(answer)
    assert (cause["id"], cause["leaves"]) == ("fabric.switch", ["leaf0", "leaf1"])
    assert not graded(answer[1], "bad")


@launchers(quick=False)
def test_a_switch_without_pfc_is_named_though_it_does_not_say_so(leaf_spine, through, launcher):
    node = through(launcher, leaf_spine)
    for link in leaf_spine.fabric.ports_of("leaf1"):
        link.announce(dcbx=None)
        link.set_pfc([])
        link.configure(lossy_bytes=270_000)
    answer = node.accept()
    cause = only_alarm(answer)
    assert (cause["id"], cause["switch"]) == ("fabric.switch", "leaf1")
    assert "PFC" in cause["summary"] + cause["fix"] and not graded(answer[1], "bad")


@launchers(quick=False)
def test_swapped_cables_are_named(lab, through, launcher):
    node = through(launcher, lab)
    for rail in (0, 1):
        for port in lab.rail(rail):
            crossed = rail ^ (port.host is lab.hosts[1])
            port.link.configure(segment=crossed)
            port.link.chassis = 10 + crossed
            port.link.rename(f"rail{crossed}-leaf")
    code, report = node.accept()
    assert code == 1 and {each.get("host") for each in alarms(report)} == {"host1"}
    assert "rails swapped" in report["summary"] and graded(report, "bad") == ["host1"]


@launchers(quick=False)
def test_a_dead_host_is_named_and_the_rest_go_on(leaf_spine, through, launcher):
    node = through(launcher, leaf_spine)
    leaf_spine.hosts[2].freeze()
    try:
        code, report = node.accept()
    finally:
        leaf_spine.hosts[2].thaw()
    assert (code, graded(report, "bad"), report["load"]["ports"]) == (3, ["host2"], 3)
    assert "host2" in report["summary"] and not alarms(report)
    assert graded(report, "good") == ["host0", "host1", "host3"]


@pytest.mark.parametrize("how", [
    signal.SIGINT, *(pytest.param(each, marks=pytest.mark.slow)
                     for each in (signal.SIGKILL, signal.SIGSTOP))], ids=lambda how: how.name)
def test_the_load_stops_with_the_login_node(leaf_spine, tmp_path, how):
    """A stopped one stands for a connection that is lost without a word."""
    def carried():
        return leaf_spine.fabric.counters(3)["tx_bytes"]

    def has_stopped():
        before = carried()
        time.sleep(1.5)
        return carried() == before

    make_sound(leaf_spine)
    process = LoginNode(leaf_spine.hosts, tmp_path, QUICK | {"load": {"seconds": 20}}).start()
    try:
        wait_for(lambda: carried() > 8 << 20, 90, what="load")
        process.send_signal(how)
        wait_for(has_stopped, 12, what="the load to stop")
        if how != signal.SIGSTOP:
            assert not any(each.stdout for each in leaf_spine.run_all("pidof roceguard", False))
        if how == signal.SIGINT:
            assert process.wait(20) == 3 and "interrupted" in process.stderr.read()
    finally:
        process.kill()
        process.communicate()
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.slow
def test_busy_hosts_are_left_alone_unless_forced(leaf_spine, tmp_path):
    make_sound(leaf_spine)
    node = LoginNode(leaf_spine.hosts, tmp_path)
    job = Flow(*leaf_spine.rail(0)[2:], f"--size 64 --tx-depth 1 {ENDLESS}")
    try:
        result = node.accept()
        assert (result.rc, result.hosts("good"), result.hosts("bad")) == (3, ALL[:2], []), result
        assert result.report["load"]["ports"] == 2 and "is in use" in result.stderr
        assert node.accept("--force").report["load"]["ports"] == 4
        job.check()
    finally:
        job.stop()


@pytest.mark.slow
def test_a_node_that_a_slurm_job_has_is_left_alone(leaf_spine, through):
    node = through("srun", leaf_spine)
    leaf_spine.hosts[0].run("sbatch -w host3 -o /dev/null --wrap 'sleep 600'")
    wait_for(lambda: "RUNNING" in leaf_spine.hosts[0].run("squeue -ho %T").stdout, 60, 1)
    code, report = node.accept()
    assert (code, graded(report, "good"), graded(report, "bad")) == (3, ALL[:3], [])
    assert "Slurm did not give it" in report["hosts"][3]["reason"]


@pytest.mark.slow
def test_a_repaired_host_is_tested_against_good_ones_and_an_earlier_run(leaf_spine, tmp_path):
    make_sound(leaf_spine)
    node = LoginNode(leaf_spine.hosts, tmp_path)
    link = leaf_spine.rail(0)[1].link
    link.set_rate(3)
    before = node.accept(out="before")
    failures = ElementTree.parse(before.directory / "junit.xml").findall(".//testcase[failure]")
    assert "host1" in [case.get("name") for case in failures], before

    link.set_rate(LINK_MBPS)
    link.rename(port="swp9")
    after = node.accept("--against", f"@{before.directory}/good-hosts", "--baseline",
                        before.directory, "--perftest", "ib_write_bw -F -n 20", hosts="host1")
    changes = "\n".join(after.report["changes"])
    assert after.rc == 0 and "host1" in after.hosts("good"), after
    assert "swp9" in changes and "fabric.link" in changes, changes
    assert after.report["load"]["site"][0]["perftest"]["bits_per_second"] > 0


@pytest.mark.slow
def test_the_reports_of_check_load_headline_no_innocent_partner(leaf_spine, tmp_path):
    lab = leaf_spine
    make_sound(lab, QUICK | {"load": {"seconds": 1}})
    lab.rail(0)[1].link.set_rate(6)
    checks = [host.start("roceguard check --json --load --peers 'host[0-3]'") for host in lab.hosts]
    for host, check in zip(lab.hosts, checks):
        (tmp_path / f"{host.name}.json").write_text(check.wait(200).stdout)
    result = run("fabric", "--json", "--from", tmp_path)
    report = json.loads(result.stdout)
    cause = report["findings"][0]
    assert (result.returncode, report["summary"][:20]) == (1, cause["summary"][:20]), report
    # Half against half may have cleared the sender.
    assert cause.get("host") == "host1" or "host1" in cause["evidence"]["candidates"], cause

"""`fabric --serve`, `plan --hosts`, and the lists that DNS and Slurm give."""

import json
import os
import socket

import pytest

from tests.daemon import daemons
from tests.fabric_service import Daemons, serving, watching
from tests.fleet_reports import Fleet
from tests.lab import faults, wait_for
from tests.loopback import free_port, loopback_daemon, run
from tests.prometheus import check_metrics


def test_it_asks_only_for_news_and_a_storm_is_one_cause(tmp_path):
    fleet, hosts = Fleet(hosts=12, rails=2, leaf_size=4), Daemons(12)
    hosts.tell_all(fleet.reports)
    with watching(hosts, tmp_path) as service:
        assert (service.causes(), service.value("roceguard_fabric_ready")) == ([], 1)
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", service.port))

        fleet.storm(5, [0, 1, 4, 9], rail=1)
        hosts.tell_all(fleet.reports)
        (cause,) = wait_for(service.causes)
        assert (cause["id"], cause["port"], cause["switch"]) == (
            "fabric.storm", "rdma1", "leaf1-01")
        assert cause["host"] == cause["target"] and cause["host"].startswith(hosts.addresses[5])
        assert hosts.whole_reports == service.value("roceguard_fabric_reports_total") == 12 + 5
        assert len(json.loads(service.get("/v1/fabric"))["findings"][0]["victims"]) == 4
        check_metrics(service.get("/metrics"))

        hosts.tell(11, None)
        wait_for(lambda: service.value('roceguard_fabric_hosts{state="silent"}') == 1)
        assert service.log.read_text().count("fabric.storm") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hosts", "service.log"]


def test_a_real_daemon_answers_that_nothing_has_changed(tmp_path):
    with loopback_daemon(tmp_path / "log") as daemon:
        def is_unchanged():
            gist = json.loads(daemon.get("/v1/report?brief")[1])["gist"]
            return json.loads(daemon.get(f"/v1/report?brief&unless={gist}")[1]).get("unchanged")

        wait_for(is_unchanged)
        assert "ports" in json.loads(daemon.get("/v1/report?brief&unless=0")[1])


@pytest.mark.parametrize("flags, words", [
    ("--serve 99999", "99999"), ("--serve 1 --html page.html", "--serve")])
def test_what_cannot_be_served_is_a_usage_error(flags, words):
    result = run("fabric", "--hosts", "127.0.0.1:9", *flags.split())
    assert result.returncode == 2 and words in result.stderr, result


def names_asked(hosts, **options):
    result = run("fabric", "--json", "--timeout", 1, "--hosts", hosts, **options)
    return [host["name"] for host in json.loads(result.stdout)["hosts"]]


def test_dns_gives_the_addresses_of_a_name():
    port = free_port()
    assert names_asked(f"dns+localhost:{port}") == [f"127.0.0.1:{port}"]


def test_slurm_gives_this_jobs_nodes_or_else_all(tmp_path):
    (tmp_path / "sinfo").write_text("#!/bin/sh\nprintf '127.0.9.1\\n127.0.9.2\\n127.0.9.1\\n'")
    (tmp_path / "sinfo").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert names_asked("slurm", env=env) == ["127.0.9.1", "127.0.9.2"]
    assert names_asked("slurm", env=env | {"SLURM_JOB_NODELIST": "127.0.9.[7-8]"}) == [
        "127.0.9.7", "127.0.9.8"]
    (tmp_path / "sinfo").write_text("#!/bin/sh\necho no controller >&2; exit 1")
    failed = run("fabric", "--hosts", "slurm", env=env)
    assert failed.returncode == 3 and "sinfo exited with 1: no controller" in failed.stderr, failed


def test_real_daemons_give_a_preview_of_a_policy_and_one_cause_for_a_storm(lab, tmp_path):
    def changes(plan):
        return [(each["port"], each["setting"], each["from"], each["to"])
                for each in plan["changes"]]

    new = json.dumps({"roce": {"dscp": 40, "priority": 5}, "mtu": 9000, "irq": "ignore"})
    (tmp_path / "new.json").write_text(new)
    with daemons(lab.hosts, {}):
        names = [f"127.0.0.1:{host.forward(14791)}" for host in lab.hosts]
        lab.hosts[1].write("/tmp/new.json", new)
        own = lab.hosts[1].run("roceguard plan --json --policy /tmp/new.json", check=False).json()
        for rail in lab.rail(0):
            rail.clear_writes()
        result = run("plan", "--json", "--policy", tmp_path / "new.json", "--hosts",
                     ",".join([*names, "127.0.0.1:9"]))
        alike, silent = json.loads(result.stdout)["groups"]
        assert (result.returncode, sorted(alike["hosts"])) == (3, sorted(names))
        assert sorted(changes(alike)) == sorted(changes(own)) and len(changes(own)) >= 6
        assert silent["hosts"] == ["127.0.0.1:9"] and silent["problem"]
        (tmp_path / "new.json").write_text('{"ports": {"match": "typo*"}}')
        typo = run("plan", "--policy", tmp_path / "new.json", "--hosts", names[0])
        assert typo.returncode == 3 and "takes 0 of the ports" in typo.stdout
        assert not any(rail.writes() for rail in lab.rail(0))

        with serving(",".join(names), tmp_path / "service.log") as service:
            assert service.causes() == []
            *senders, source = lab.rail(0)
            with faults.storm(source, senders):
                (cause,) = wait_for(service.causes, 40)
            assert (cause["id"], cause["host"], cause["port"]) == (
                "fabric.storm", names[2], "rail0")
            wait_for(lambda: not service.causes(), 90, 0.5)
        # A service that starts later has it from the hosts' history.
        with serving(",".join(names), tmp_path / "service.log") as service:
            wait_for(lambda: "fabric.storm" in service.get("/"), 30, 0.5)

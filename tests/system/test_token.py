"""The shared token. All but the last test run on loopback."""

import json
import os
import subprocess

import pytest

from tests.daemon import POLICY, Daemon
from tests.lab import in_parallel, wait_for
from tests.loopback import CHALLENGE, HOME, free_port, loopback_daemon, proves, reply, run, stand_in

OLD, NEW = "old-0123456789abcdef", "new-fedcba9876543210"
GUEST_POLICY = {"token_file": "/tmp/token"}
GUARDED = ("/v1/ports", "/v1/report", "/v1/incidents")


@pytest.fixture
def token(tmp_path):
    (tmp_path / "token").write_text(f"{OLD}\n")
    return tmp_path / "token"


@pytest.fixture
def policy(tmp_path, token):
    (tmp_path / "policy.json").write_text(json.dumps({"token_file": str(token)}))
    return tmp_path / "policy.json"


@pytest.fixture
def daemon(tmp_path, policy):
    with loopback_daemon(tmp_path / "log", "--policy", policy) as running:
        yield running
    assert OLD not in running.log and NEW not in running.log


def admitted(daemon):
    return [each for each in ("", OLD, NEW) if daemon.get("/v1/ports", each)[0] == 200]


def test_it_guards_v1_from_the_first_request_and_nothing_else(daemon):
    for path in GUARDED:
        for wrong in ("", NEW, OLD[:-1], OLD + "0"):
            status, body = daemon.get(path, wrong)
            assert status == 401 and "token" in body and "{" not in body
        status, body = daemon.get(path, OLD)
        assert status == 200 and json.loads(body) and OLD not in body
    for path in ("/metrics", "/healthz"):
        status, body = daemon.get(path)
        assert status == 200 and OLD not in body
    for path in ("/v1/ports/", "/%761/ports", "/metrics/../v1/ports", f"/v1/ports?token={OLD}"):
        assert daemon.get(path)[0] in (401, 404)


def test_sighup_rotates_it_and_a_bad_file_changes_nothing(daemon, token, policy):
    token.write_text(f"{OLD}\n{NEW}\n")
    daemon.reload()
    assert admitted(daemon) == [OLD, NEW]
    token.write_text(NEW)
    daemon.reload()
    assert admitted(daemon) == [NEW]
    for spoil in (lambda: token.write_text(f'"{OLD}"'), lambda: token.write_text(""), token.unlink):
        spoil()
        daemon.reload()
        assert admitted(daemon) == [NEW]
        assert "\nroceguard_policy_reload_failed 1\n" in daemon.get("/metrics")[1]
    policy.write_text("{}")
    daemon.reload()
    assert admitted(daemon) == ["", OLD, NEW]


def test_a_refusal_says_why_and_the_flag_overrides_the_policy(daemon, policy, tmp_path):
    def incidents(policy, *flags):
        result = run("incidents", daemon.address, "--policy", policy, *flags)
        assert OLD not in result.stderr and NEW not in result.stderr
        return result.returncode, result.stderr.rpartition("incidents: ")[2]

    other, empty = tmp_path / "other", tmp_path / "empty.json"
    other.write_text(NEW)
    empty.write_text("{}")
    assert incidents(policy) == (0, "")
    assert incidents(policy, "--token-file", other) == (3, "it refuses our token\n")
    code, message = incidents(empty)
    assert code == 3 and "it wants a token" in message and "--token-file" in message


def test_fabric_sends_it_and_names_a_refusal(daemon, policy, tmp_path):
    (tmp_path / "other").write_text(NEW)
    fabric = ("fabric", "--hosts", daemon.address, "--policy", policy, "--save", tmp_path / "saved")
    refused = run(*fabric, "--token-file", tmp_path / "other")
    assert refused.returncode == 3 and "it refuses our token" in refused.stdout
    assert "token" not in run(*fabric).stdout
    saved = (tmp_path / f"saved/{daemon.address}.json").read_text()
    assert "verdict" in json.loads(saved) and OLD not in saved


def test_curl_proves_it_by_digest_and_what_was_overheard_opens_nothing(daemon):
    def curl(*arguments):
        return subprocess.run(["curl", "-sv", "--noproxy", "*", "-w", "%{http_code}", *arguments,
                               f"{daemon.address}/v1/ports"], capture_output=True, text=True)

    assert curl("--digest", "-u", f":{NEW}").stdout.endswith("401")
    result = curl("--digest", "-u", f":{OLD}")
    assert result.stdout.endswith("200") and OLD not in result.stderr
    (overheard,) = [line[2:] for line in result.stderr.splitlines() if "> Authorization" in line]
    assert curl("-H", overheard).stdout.endswith("401")
    assert curl("--basic", "-u", f":{OLD}").stdout.endswith("401")


def test_no_listener_hears_it_and_peers_get_proof_of_the_first(tmp_path, token, policy):
    heard = {}

    def listener(name, **answer):
        def hear(request):
            heard.setdefault(name, []).append(request.headers["Authorization"])
            reply(request, **answer)
        return stand_in(hear)

    def asks(name, challenge):
        return listener(name, status=401, **{"WWW-Authenticate": challenge})

    token.write_text(f"{NEW}\n{OLD}\n")
    with (listener("elsewhere") as elsewhere,
          listener("redirect", status=302, Location=f"http://{elsewhere}/") as redirect,
          asks("older", 'Bearer realm="roceguard"') as older, asks("peer", CHALLENGE) as peer,
          listener("discovery",
                   body=json.dumps([{"targets": [redirect, older, peer]}]).encode()) as discovery,
          loopback_daemon(tmp_path / "log", "--policy", policy, "--peers", f"http://{discovery}/",
                          env=os.environ | {"http_proxy": f"http://{elsewhere}"}) as daemon):
        wait_for(lambda: "upgrade it" in daemon.get("/v1/report", OLD)[1]
                 and len(heard) >= 4 and any(heard["peer"]))
    proofs = set(heard.pop("peer")) - {None}
    assert all(proves(each, NEW) and NEW not in each for each in proofs)
    assert {name: set(headers) for name, headers in heard.items()} == {
        "discovery": {None}, "redirect": {None}, "older": {None}}


def test_a_discovery_server_gets_no_proof_even_if_it_asks(tmp_path, policy):
    heard = []

    def hear(request):
        heard.append(request.headers["Authorization"])
        reply(request, status=401, **{"WWW-Authenticate": CHALLENGE})

    with stand_in(hear) as server:
        result = run("fabric", "--hosts", f"http://{server}/", "--policy", policy)
    assert "HTTP status 401" in result.stderr and heard == [None]


def test_a_password_in_a_discovery_url_is_not_printed(policy):
    result = run("fabric", "--hosts", f"https://user:secret@{HOME}:{free_port()}/",
                 "--policy", policy)
    assert "Connection refused" in result.stderr and "secret" not in result.stderr


def test_without_the_file_nothing_is_served_or_asked(policy, token):
    token.unlink()
    listen, peer = f"{HOME}:{free_port()}", f"{HOME}:{free_port()}"
    for command in (["daemon", "--listen", listen], ["check", "--listen", listen, "--peers", peer],
                    ["ping", peer], ["incidents", peer]):
        result = run(*command, "--policy", policy)
        assert result.returncode == 2 and f"cannot read the token file {token}" in result.stderr


def test_plan_refuses_a_malformed_file_but_needs_none(policy, token):
    token.write_text("short")
    result = run("plan", "--policy", policy)
    assert result.returncode == 2 and f"{token}:1: a token has 16" in result.stderr
    token.unlink()
    assert run("plan", "--policy", policy).returncode == 0


def test_a_token_in_place_of_its_path_is_not_printed(policy):
    for key in ("token_file", "token"):
        policy.write_text(json.dumps({key: OLD}))
        result = run("plan", "--policy", policy)
        assert result.returncode == 2 and "token_file" in result.stderr and OLD not in result.stderr


def give_tokens(hosts, tokens):
    def give(pair):
        host, token = pair
        host.write("/tmp/token", token)
        host.write(POLICY, json.dumps(GUEST_POLICY))
        host.run(f"chmod 600 /tmp/token; roceguard apply --policy {POLICY}")

    in_parallel(give, zip(hosts, tokens))


def test_probes_need_the_token_and_local_work_does_not(lab):
    give_tokens(lab.hosts, (OLD, f"{NEW}\n{OLD}", NEW))
    asker, rotating, ahead = lab.hosts
    running = [Daemon(host, policy=GUEST_POLICY) for host in (rotating, ahead)]
    for daemon in running:
        wait_for(lambda: daemon.get("/healthz", check=False))
    check = f"roceguard check --json --policy {POLICY}"
    result = asker.run(f"{check} --peers {rotating.name},{ahead.name}", check=False)
    report = result.json()
    assert result.rc == 0 and OLD not in result.stdout + result.stderr, result.stdout
    assert {path["peer"] for path in report["paths"]} == {rotating.name}
    (silent,) = [each for each in report["findings"] if each["id"] == "peer.silent"]
    assert silent["peer"] == ahead.name and "refuses our token" in silent["summary"]
    assert "token" in silent["fix"]

    def outcomes(result):
        return {(each["id"], each.get("port"), each["status"])
                for each in result.json()["findings"] if each["id"].startswith("qos.")}

    guarded = asker.run(check, check=False, user="nobody")
    assert ("qos.pfc", "rail0", "pass") in outcomes(guarded), guarded.stderr
    assert outcomes(guarded) == outcomes(asker.run("roceguard check --json", False, user="nobody"))

"""The policy's `tls`, with curl and Python as other clients. Only the last test needs the lab."""

import http.client
import json
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.certificates import Authority
from tests.daemon import POLICY, daemons
from tests.lab import wait_for
from tests.lab.tools import run_tool
from tests.loopback import HOME, loopback_daemon, run

TOKEN = "0123456789abcdef"


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "ours")


@pytest.fixture
def policy(tmp_path):
    def write(name, **keys):
        (tmp_path / f"{name}.json").write_text(json.dumps(keys))
        return "--policy", tmp_path / f"{name}.json"

    return write


def curl(daemon, path, *flags):
    """The status, or 0 without one."""
    return int(subprocess.run(["curl", "-so/dev/null", "--noproxy", "*", "-w%{http_code}", *flags,
                               f"https://{daemon.address}{path}"], capture_output=True).stdout)


def complaint(address, *flags):
    """Why `fabric` has no report of it; empty if it has one."""
    result = run("fabric", "--json", "--timeout", 5, "--hosts", address, *flags)
    assert result.stdout, result
    return json.loads(result.stdout)["hosts"][0].get("problem", "")


def test_v1_needs_a_certificate_or_the_token_and_metrics_need_neither(tmp_path, authority, policy):
    (tmp_path / "token").write_text(TOKEN)
    token, client = ("--token-file", tmp_path / "token"), authority.issue("client")
    trusting = ("--cacert", authority.file)
    with loopback_daemon(tmp_path / "log", *policy("server", tls=authority.issue("server")),
                         *token) as daemon:
        assert [curl(daemon, path, *trusting) for path in ("/metrics", "/healthz", "/v1/report")
                ] == [200, 200, 401]
        assert curl(daemon, "/v1/report", *trusting, "--cert", client["cert_file"],
                    "--key", client["key_file"]) == 200
        assert curl(daemon, "/v1/report", *trusting, "--oauth2-bearer", TOKEN) == 200
        assert curl(daemon, "/metrics", *trusting, "--tls-max", "1.1") == 0

        assert not complaint(daemon.address, *policy("client", tls=client))
        assert not complaint(f"localhost:{daemon.port}", *policy("client", tls=client))
        keyless = policy("keyless", tls={"ca_file": client["ca_file"]})
        assert not complaint(daemon.address, *keyless, *token)
        assert "the client's certificate is missing" in complaint(daemon.address, *keyless)
        assert 'its policy has "tls"' in complaint(daemon.address, *token)


@pytest.mark.parametrize("flaw, words", [
    (dict(days=-1), "certificate has expired"),
    (dict(uses="codeSigning"), "needs both serverAuth and clientAuth"),
    ("stranger", "not signed by an authority in tls.ca_file")])
def test_a_bad_certificate_is_named_at_either_end(tmp_path, authority, policy, flaw, words):
    good = authority.issue("good")
    bad = (Authority(tmp_path / "theirs").issue("bad") | {"ca_file": good["ca_file"]}
           if flaw == "stranger" else authority.issue("bad", **flaw))
    with loopback_daemon(tmp_path / "log", *policy("bad", tls=bad)) as daemon:
        problem = complaint(daemon.address, *policy("good", tls=good))
        assert problem.startswith("its certificate") and words in problem
    with loopback_daemon(tmp_path / "log", *policy("good", tls=good)) as daemon:
        problem = complaint(daemon.address, *policy("bad", tls=bad))
        assert problem.startswith("it refuses us: the client's certificate") and words in problem


@pytest.mark.parametrize("names, words", [
    ("DNS:gpu7", f"neither the name {HOME} nor roceguard"), ("DNS:roceguard", "")])
def test_a_server_has_its_listed_name_or_the_clusters(tmp_path, authority, policy, names, words):
    flags = policy("both", tls=authority.issue("both", names))
    with loopback_daemon(tmp_path / "log", *flags) as daemon:
        assert complaint(daemon.address, *flags).removeprefix("its certificate is for ") == words


def test_a_client_with_tls_never_falls_back(tmp_path, authority, policy):
    with loopback_daemon(tmp_path / "log") as daemon:
        assert "TLS handshake" in complaint(daemon.address, *policy("a", tls=authority.issue("a")))


def test_certificates_are_replaced_while_it_runs_and_a_half_made_pair_is_not(tmp_path, authority,
                                                                             policy):
    def shown():
        return ssl.get_server_certificate((HOME, daemon.port))

    tls = authority.issue("server")
    certificate = Path(tls["cert_file"])
    with loopback_daemon(tmp_path / "log", *policy("server", tls=tls)) as daemon:
        first = shown()
        policy("server", tls=tls, mode="enforce")
        certificate.write_text(Path(authority.issue("other")["cert_file"]).read_text())
        wait_for(lambda: "is not the key of" in daemon.log)
        assert shown() == first
        authority.issue("server")
        wait_for(lambda: shown() == certificate.read_text() != first)
        assert "policy reloaded" not in daemon.log and "PRIVATE" not in daemon.log


def test_an_open_connection_ends_with_its_authority(tmp_path, authority, policy):
    def status():
        connection.request("GET", "/v1/ports")
        with connection.getresponse() as response:
            return response.read() and response.status

    tls = authority.issue("both")
    context = ssl.create_default_context(cafile=authority.file)
    context.load_cert_chain(tls["cert_file"], tls["key_file"])
    with loopback_daemon(tmp_path / "log", *policy("both", tls=tls)) as daemon:
        connection = http.client.HTTPSConnection(HOME, daemon.port, context=context)
        assert status() == 200
        kept = connection.sock
        authority.file.write_text(Authority(tmp_path / "new").file.read_text())
        wait_for(lambda: status() == 403)
        assert connection.sock is kept


def test_files_as_people_save_them_work_and_others_are_named(tmp_path, authority, policy):
    tls = authority.issue("host")
    certificate, key = (Path(tls[part]).read_text() for part in ("cert_file", "key_file"))
    file = tmp_path / "given"
    for encoding in ("utf-8-sig", "utf-16"):
        file.write_bytes(f"# both\n{key}{certificate}".replace("\n", "\r\n").encode(encoding))
        both = policy("both", tls=tls | dict(cert_file=str(file), key_file=str(file)))
        with loopback_daemon(tmp_path / "log", *both) as daemon:
            assert not complaint(daemon.address, *both)
    for part, text, words in [
            ("cert_file", certificate[:300], "holds no certificate"),
            ("ca_file", certificate + certificate[:300], "cut short"),
            ("ca_file", certificate * 200, "larger than 64 KiB"),
            ("key_file", run_tool("openssl", "pkey", "-aes128", "-passout", "pass:secret",
                                  stdin=key), "no unencrypted private key")]:
        file.write_text(text)
        result = run("daemon", *policy("bad", tls=tls | {part: str(file)}))
        assert result.returncode == 2 and words in result.stderr and "given" in result.stderr
    for keys, words in [({"cert_file": "/a"}, "needs ca_file"), ({"ca_file": key}, "absolute path"),
                        ({"ca_file": tls["ca_file"]}, "to serve"),
                        (tls | {"ca_file": "/none"}, "/none")]:
        result = run("daemon", *policy("bad", tls=keys))
        assert result.returncode == 2 and words in result.stderr and "PRIVATE" not in result.stderr
    assert run("check", *policy("bad", tls={"ca_file": "/none"})).returncode != 2


@pytest.mark.slow
def test_peers_probe_under_tls_and_an_expired_certificate_blames_no_path(lab, authority):
    def install(host, **flaw):
        for part, path in authority.issue(host.name, f"DNS:{host.name}", **flaw).items():
            host.write(f"/etc/{part}", Path(path).read_text(), 0o600)

    def asked(host):
        return host.run(f"roceguard fabric --json --hosts host0,host1 --policy {POLICY}",
                        check=False).json()

    hosts = lab.hosts[:2]
    for host in hosts:
        install(host)
    tls = {part: f"/etc/{part}" for part in ("cert_file", "key_file", "ca_file")}
    with daemons(hosts, {"tls": tls}, awaited=False) as (ours, theirs):
        wait_for(lambda: [port for port in asked(hosts[0])["ports"] if port.get("probes")][3:], 60)
        install(hosts[1], days=-1)
        ours.wait_until_logged("its certificate has expired")
        theirs.wait_until_logged("the client's certificate has expired")
        check = hosts[0].run(f"roceguard check --peers host0,host1 --timeout 5 --policy {POLICY}",
                             check=False)
        assert check.rc == 3 and "has expired" in check.stdout, check
        install(hosts[1])
        wait_for(lambda: asked(hosts[0])["verdict"] == "ready", 60)
        assert not {each for each in ours.ever_raised() | theirs.ever_raised() if "path." in each}

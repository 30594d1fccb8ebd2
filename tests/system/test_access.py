"""Who may read /v1/ where there is no token. The lab's management network is not a private one."""

import json
import signal

import pytest

from tests.daemon import POLICY, PORT, Daemon
from tests.lab import wait_for
from tests.probing import apply

FAR = "203.0.113.7"


def move_away(server, client):
    """The client's traffic to the server comes from an address outside the server's subnets."""
    client.run(f"ip address add {FAR}/32 dev lo; "
               f"ip route add {server.mgmt_ip}/32 dev mgmt0 src {FAR}")
    server.run(f"ip route add {FAR}/32 via {client.mgmt_ip}")


def move_back(server, client):
    client.run(f"ip route del {server.mgmt_ip}/32; ip address del {FAR}/32 dev lo")
    server.run(f"ip route del {FAR}/32")


@pytest.fixture
def far(lab):
    server, client = lab.hosts[:2]
    move_away(server, client)
    yield client
    move_back(server, client)


def status(client, path="/v1/ports", options=""):
    return client.run(f"curl -s -o /dev/null -w '%{{http_code}}' {options} host0:{PORT}{path}",
                      check=False).stdout


def test_a_stranger_is_told_why_and_what_lets_it_in(lab, far):
    server, _, near = lab.hosts
    server.write("/tmp/token", "0123456789abcdef")
    server.run(f"echo {FAR} faraway >>/etc/hosts")
    daemon = Daemon(server)

    def expect(code, policy, options=""):
        server.write(POLICY, json.dumps(policy))
        daemon.process.signal(signal.SIGHUP)
        wait_for(lambda: status(far, options=options) == code, what=f"{code} under {policy}")

    wait_for(lambda: status(near) == "200")
    assert [status(far, path) for path in ("/v1/ports", "/v1/report", "/v1/incidents", "/metrics")
            ] == ["403", "403", "403", "200"]
    for command in ("incidents host0", "fabric --hosts host0"):
        result = far.run(f"roceguard {command}", check=False)
        said = result.stdout + result.stderr
        assert result.rc == 3 and f"{FAR} is not private" in said and '"allow"' in said, said
    expect("200", {"allow": ["203.0.113.0/29"]})
    expect("403", {"allow": ["203.0.113.8/29"]})
    expect("200", {"peers": "faraway"})
    expect("403", {"peers": "host2"})
    expect("200", {"token_file": "/tmp/token"}, "--digest -u :0123456789abcdef")
    expect("401", {"token_file": "/tmp/token", "allow": "0.0.0.0/0"})
    expect("403", {})
    server.run("ip address add 203.0.113.1/24 dev rail1")
    wait_for(lambda: status(far) == "200", what="a subnet that is now connected")


def test_the_load_test_admits_its_listed_hosts_and_no_stranger(lab, far):
    server, _, near = lab.hosts
    apply([server, near], {"ports": {"match": "rail0"}})
    check = f"roceguard check --policy {POLICY} --load --peers host0,host2"
    Daemon(near, policy={"ports": {"match": "rail0"}})
    ask = f"curl -s -w ' %{{http_code}}' host0:{PORT + 1}/v1/load"
    with server.start(check):
        wait_for(lambda: near.run(ask, check=False).stdout.endswith(" 200"), timeout=40)
        refusal = far.run(ask).stdout
    assert refusal.endswith(" 403") and '"allow"' in refusal

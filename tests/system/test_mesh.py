"""The daemon's probes: faults come and go, and so do peers, ports and lists."""

import json
import signal

import pytest

from tests.daemon import POLICY, Daemon, daemons
from tests.lab import in_parallel, wait_for
from tests.probing import WIRE_FAULTS, answered, apply, finding_of, raised_on_ports

ONE_RAIL = {"ports": {"match": ["rail0"]}}
SILENT_DNS = """/usr/bin/python3 -Sc 'import socket
server = socket.socket(type=socket.SOCK_DGRAM)
server.bind(("127.0.0.1", 53))
print("listening", flush=True)
while True:
    server.recv(512)
    print("asked", flush=True)'"""

# The UDP source ports of DSCP 26 from one address, in the first 100 such frames on rail0.
SOURCE_PORTS = """/usr/bin/python3 -Sc 'import socket, sys
tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
tap.bind(("rail0", 3))
ports = []
while len(ports) < 100:
    packet = tap.recv(24)
    if packet[:2] == bytes([0x45, 106]) and packet[12:16] == socket.inet_aton(sys.argv[1]):
        ports.append(packet[20] << 8 | packet[21])
print(*ports)'"""


def wait_for_replies(daemon, port="rail0", count=30):
    """Until that many more RoCE-class probes were answered: by then, earlier ones are judged."""
    def replies():
        labels = {"port": port, "class": "roce"}
        return sum(daemon.metrics().values("probe_rtt_seconds_count", **labels))

    wanted = replies() + count
    wait_for(lambda: replies() >= wanted, timeout=40, interval=0.3, what=f"replies on {port}")


def wait_for_findings(daemon, wanted):
    wait_for(lambda: raised_on_ports(daemon.report()) == wanted, timeout=70, interval=0.3,
             what=str(wanted))


def blamed_paths(*running):
    return {name for each in running for name in each.ever_raised() if name.startswith("path.")}


def peers_of(daemon):
    return {path["peer"] for path in daemon.report()["paths"]}


def offered(daemon):
    return {port["name"]: port for port in json.loads(daemon.get("/v1/ports"))["ports"]}


def test_findings_follow_the_faults(lab):
    lab.run_all("ip -6 address flush dev rail0 scope global")
    with daemons(lab.hosts[:2], {"probes": {"rate": 40}}) as (daemon, peer):
        WIRE_FAULTS["path.flows"](peer.host.rails[0].link)
        WIRE_FAULTS["path.loss"](peer.host.rails[1].link)
        wait_for_findings(daemon, {("path.flows", "rail0"), ("path.loss", "rail1")})
        assert daemon.metrics().value("probes_lost_total", port="rail1", **{"class": "roce"}) >= 3
        finding = finding_of(daemon.report(), "path.flows")
        sent, arrived = in_parallel(
            lambda host: host.run(f"{SOURCE_PORTS} {finding['evidence']['source']}").stdout.split(),
            lab.hosts[:2])
        assert set(finding["evidence"]["source_ports"].split(",")) == set(sent) - set(arrived)
        lab.fabric.clear()
        wait_for_findings(daemon, set())
        assert blamed_paths(daemon) == {"path.flows", "path.loss"}


def test_loss_in_a_lossy_class_only_warns(lab):
    with daemons(lab.hosts[:2], ONE_RAIL | {"profile": "lossy"}) as (daemon, peer):
        WIRE_FAULTS["path.loss"](peer.host.rails[0].link)
        assert daemon.wait_until_raised("path.loss")["status"] == "warn"
        assert daemon.report()["verdict"] == "ready"


@pytest.mark.slow
def test_a_peer_that_restarts_freezes_or_vanishes_is_no_fault_of_the_path(lab):
    with daemons(lab.hosts[:2], ONE_RAIL) as (daemon, peer):
        peer.process.stop()
        peer.start()
        wait_for_replies(daemon)

        watcher = peer.watcher_pid()
        peer.host.run(f"kill -STOP {watcher}; sleep 2.5; kill -CONT {watcher}")
        wait_for_replies(daemon)
        assert offered(peer)["rail0"]["stalls"] > 0

        peer.host.freeze()
        wait_for_findings(daemon, {("peer.silent", None)})
        peer.host.thaw()
        wait_for_findings(daemon, set())
        wait_for_replies(daemon)

        peer.process.signal(signal.SIGKILL)
        wait_for_findings(daemon, {("peer.silent", None)})
        assert blamed_paths(daemon, peer) == set()
        assert daemon.metrics().values("probes_lost_total") == [0, 0]


@pytest.mark.slow
def test_the_daemon_holds_no_device_and_finds_its_port_again(lab):
    policy = {"ports": {"match": ["10.0.0.0/24"]}, "mode": "enforce"}
    with daemons(lab.hosts[:2], policy) as (daemon, peer):
        host, rail = daemon.host, daemon.host.rails[0]

        def slots_in_use():
            listing = host.run("grep -l ffff:0a00 /sys/class/infiniband/rxe0/ports/1/gids/[0-9]",
                               check=False)
            return listing.stdout.split()

        def handles():
            return host.run("rdma resource show qp link rxe0/1").stdout.count("type UD")

        before = slots_in_use()
        assert host.run("rdma resource show qp link rxe0/1").stdout.count("comm roceguard") == 22
        host.run(f"ip address del {rail.ipv4}/24 dev rail0")
        wait_for(lambda: handles() == 0)
        host.run(f"ip address add {rail.ipv4}/24 dev rail0")
        assert wait_for(slots_in_use) == before
        wait_for(lambda: rail.ipv4 in answered(peer.report()), timeout=40, interval=0.3)

        rail.reload()  # It would wait for ever for an open context.
        wait_for(lambda: rail.state()["pfc"] == [3])
        wait_for_replies(daemon)

        host.run("ip link set rail0 down && ip link set rail0 name fabric0 up")
        wait_for_replies(daemon, "fabric0")
        wait_for_replies(peer)
        assert blamed_paths(daemon, peer) == set()


@pytest.mark.slow
def test_a_bond_is_probed_through_a_failover(lab):
    def make_bond(host):
        host.run("ip -batch -", stdin=f"""
            link add bond0 type bond mode active-backup miimon 100
            address flush dev rail0
            address flush dev rail1
            link set rail0 down
            link set rail1 down
            link set rail0 master bond0
            link set rail1 master bond0
            address add 10.9.0.{host.index + 1}/24 dev bond0
            link set bond0 up
            """)
        host.run("rdma link del rxe0; rdma link del rxe1; rdma link add rxe9 type rxe netdev bond0")

    lab.fabric.join_rails()
    in_parallel(make_bond, lab.hosts[:2])
    with daemons(lab.hosts[:2]) as (daemon, peer):
        assert offered(daemon)["bond0"]["settings"] == {
            "dscp": 26, "priority": 3, "pfc_mask": 8, "unsure": False, "no_control": False}
        active = daemon.host.read("/sys/class/net/bond0/bonding/active_slave").strip()
        daemon.host.rails[int(active[-1])].set_carrier(False)
        wait_for_replies(daemon, "bond0", 50)
        wait_for_replies(peer, "bond0")
        assert blamed_paths(daemon, peer) == set()


@pytest.mark.slow
def test_lists_are_read_again_and_rotate(lab):
    host = lab.hosts[0]
    policy = ONE_RAIL | {"probes": {"refresh_seconds": 1, "rotate_seconds": 5, "fanout": 2}}

    def set_peers(peers):
        host.write(POLICY, json.dumps(policy | {"peers": peers}))
        daemon.process.signal(signal.SIGHUP)

    apply(lab.hosts, policy)
    in_parallel(lambda other: Daemon(other, policy=policy), lab.hosts[1:])
    host.write("/tmp/peers", "# one rack\nhost0\nhost1\n")
    daemon = Daemon(host, policy=policy | {"peers": "@/tmp/peers"})
    daemon.wait_until_watching()
    wait_for(lambda: peers_of(daemon) == {"host1"})
    host.write("/tmp/peers", "host[2-1]\n")
    daemon.process.wait_for_output("the last good list stays")
    assert peers_of(daemon) == {"host1"}
    host.write("/tmp/peers", '[{"targets": ["host2:14791"]}]')
    wait_for(lambda: peers_of(daemon) == {"host2"})

    host.write("/tmp/www/targets", '[{"targets": ["host[0-1]"]}]')
    host.start("/lab/busybox httpd -f -p 127.0.0.1:8000 -h /tmp/www")
    set_peers("http://127.0.0.1:8000/targets")
    wait_for(lambda: peers_of(daemon) == {"host1"})
    # Of a ring of four, each host probes its two neighbours and then the one opposite.
    host.write("/tmp/www/targets", f'[{{"targets": ["host[0-2]", "{lab.hosts[1].mgmt_ip}"]}}]')
    wait_for(lambda: peers_of(daemon) == {"host2"})
    wait_for(lambda: peers_of(daemon) == {"host1", lab.hosts[1].mgmt_ip})


@pytest.mark.slow
def test_bad_peers_slow_names_and_a_proxy_delay_nothing(lab):
    host, good, _ = lab.hosts
    apply([host, good], ONE_RAIL)
    Daemon(good, policy=ONE_RAIL)
    names = host.start(SILENT_DNS)
    names.wait_for_output("listening")
    host.write("/etc/nsswitch.conf", "passwd: files\nhosts: files dns\n")
    host.write("/etc/resolv.conf", "nameserver 127.0.0.1\noptions timeout:20\n")
    host.write("/tmp/large/v1/ports", " " * 300_000)
    host.write("/tmp/other/v1/ports", "<html>")
    host.start("/lab/busybox httpd -f -p 127.0.0.1:8001 -h /tmp/large")
    host.start("/lab/busybox httpd -f -p 127.0.0.1:8002 -h /tmp/other")
    result = host.run(f"http_proxy=http://127.0.0.1:9 roceguard check --policy {POLICY} --json "
                      "--timeout 14 --peers host1,slow.test,127.0.0.1:8001,127.0.0.1:8002")
    causes = {finding["peer"]: finding["summary"] for finding in result.json()["findings"]
              if finding["id"] == "peer.silent"}
    assert "asked" in names.stdout
    assert "Timeout" in causes.pop("slow.test")
    assert "larger than" in causes.pop("127.0.0.1:8001")
    assert "not roceguard's" in causes.pop("127.0.0.1:8002")
    assert causes == {}
    assert finding_of(result.json(), "path.loss")["summary"].startswith("0 of 512 lost")

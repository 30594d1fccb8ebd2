"""The probes' round trip beside perftest's, paced alike: ./run bench probe_rtt

An emulated guest is slow to wake, so a round trip depends on how long the last one was ago.
"""

import json
import os
import re
import statistics
import sys
import time

from tests.daemon import POLICY, Daemon, daemons
from tests.lab import Lab, Rail, wait_for
from tests.probing import apply

ROUNDS = 11
SECONDS = 3
MOST = 1.2
PERFTEST = "ib_send_lat --connection UD --events --size 64 --tclass 106 --CPU-freq --ib-dev rxe0"


def perftest_command(rail: Rail, gap: float) -> str:
    (port,) = rail.host.run("roceguard show --json").json()["ports"]
    (gid,) = [gid for gid in port["gids"] if gid["address"].startswith(f"{rail.ipv4}/")]
    return f"{PERFTEST} --iters {round(SECONDS / gap) if gap else 1000} --gid-index {gid['index']}"


def perftest_round_trip(client: Rail, server: Rail, gap: float) -> float:
    """In seconds. Its typical latency is half the time between two sends, in microseconds."""
    with server.host.start(perftest_command(server, gap)):
        wait_for(lambda: ":18515" in server.host.run("ss -Hltn").stdout)
        table = client.host.run(f"{perftest_command(client, gap)} --latency_gap {gap * 1e6:.0f} "
                                f"{server.host.mgmt_ip}").stdout
    (row,) = re.findall(r"^\s*64\s+\d+\s.*$", table, re.MULTILINE)
    return 2e-6 * float(row.split()[4]) - gap


def ping_round_trip(client: Rail, server: Rail) -> float:
    client.host.write(POLICY, json.dumps({"probes": {"ping_rate": 8000}}))
    command = f"roceguard ping --policy {POLICY} --count {SECONDS} --json {server.host.name}"
    (path,) = client.host.run(command).json()["paths"]
    return path["roce"]["rtt_median_seconds"]


def daemon_round_trip(client: Rail, server: Rail) -> float:
    daemon = Daemon(client.host, [server.host], {})
    with daemon.process:
        daemon.wait_until_watching()
        time.sleep(2 * SECONDS)
        (path,) = json.loads(daemon.get("/v1/report"))["paths"]
    return path["roce"]["rtt_median_seconds"]


# Each with the seconds between two probes.
PACES = {"`ping`, back to back": (ping_round_trip, 0.0),
         "the daemon, 10 a second": (daemon_round_trip, 0.1)}


def main() -> int:
    met = True
    print("| Pace | roceguard | `ib_send_lat` | Ratio | Target |\n|---|---|---|---|---|")
    with Lab(hosts=2, rails=1) as lab:
        client, server = lab.rail(0)
        # Left to the scheduler, the guests share a core in some rounds and not in others.
        for host, core in zip(lab.hosts, sorted(os.sched_getaffinity(0))):
            host.pin(core)
        lab.run_all("ip -6 address flush dev rail0 scope global")
        apply([client.host], {})
        with daemons([server.host]):
            for title, (measure, gap) in PACES.items():
                rounds = [(measure(client, server),
                           perftest_round_trip(client, server, gap)) for _ in range(ROUNDS)]
                ours, theirs = map(statistics.median, zip(*rounds))
                met &= ours <= MOST * theirs
                print(f"| {title} | {ours * 1e6:.0f} us | {theirs * 1e6:.0f} us "
                      f"| {ours / theirs:.2f} | {MOST}{', MISSED' * (ours > MOST * theirs)} |")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

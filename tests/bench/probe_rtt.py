"""The probes' round trip beside perftest's: python3 -m tests.bench.probe_rtt"""

import re
import statistics
import sys

from tests.daemon import POLICY, daemons
from tests.lab import Lab, Rail, wait_for
from tests.probing import apply

ROUNDS = 5
MOST = 1.25
PERFTEST = ("ib_send_lat --connection UD --events --size 64 --iters 1000 --tclass 106 --CPU-freq "
            "--ib-dev rxe0")


def perftest_command(rail: Rail) -> str:
    (port,) = rail.host.run("roceguard show --json").json()["ports"]
    (gid,) = [gid for gid in port["gids"] if gid["address"].startswith(f"{rail.ipv4}/")]
    return f"{PERFTEST} --gid-index {gid['index']}"


def perftest_round_trip(client: Rail, server: Rail) -> float:
    """In seconds. Its typical latency is the median of half the round trip, in microseconds."""
    with server.host.start(perftest_command(server)):
        wait_for(lambda: ":18515" in server.host.run("ss -Hltn").stdout)
        table = client.host.run(f"{perftest_command(client)} {server.host.mgmt_ip}").stdout
    (row,) = re.findall(r"^\s*64\s+1000\s.*$", table, re.MULTILINE)
    return 2e-6 * float(row.split()[4])


def probe_round_trip(client: Rail, server: Rail) -> float:
    command = f"roceguard ping --policy {POLICY} --count 5 --json {server.host.name}"
    (path,) = client.host.run(command).json()["paths"]
    return path["roce"]["rtt_median_seconds"]


def main() -> int:
    with Lab(hosts=2, rails=1) as lab:
        client, server = lab.rail(0)
        lab.run_all("ip -6 address flush dev rail0 scope global")
        apply([client.host], {})
        with daemons([server.host]):
            rounds = [(probe_round_trip(client, server), perftest_round_trip(client, server))
                      for _ in range(ROUNDS)]
    for ours, theirs in rounds:
        print(f"roceguard {ours * 1e6:.0f} us, perftest {theirs * 1e6:.0f} us", file=sys.stderr)
    ours, theirs = (statistics.median(column) for column in zip(*rounds))
    print(f"median round trip: roceguard {ours * 1e6:.0f} us, perftest {theirs * 1e6:.0f} us: "
          f"{ours / theirs:.2f} times (target: at most {MOST})")
    return 0 if ours <= MOST * theirs else 1


if __name__ == "__main__":
    sys.exit(main())

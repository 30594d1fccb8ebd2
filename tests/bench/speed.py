"""An 8-port guest beside what roceguard replaces, in one run. Exits 1 if a target is missed."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tests.mesh_cost import megabytes, print_mesh_cost
from tests.configuring import assert_lossless
from tests.daemon import PORT, daemons
from tests.lab import Host, Lab, wait_for
from tests.lab.debian import unpacked

PORTS = 8
NODE_EXPORTER_PORT = 9100
SCRAPE_SECONDS = 15
IDLE_SCRAPES = 4
SAMPLING_SECONDS = 0.5
MOST_BEYOND_SAMPLING = 0.5
# What `apply` makes of a ConnectX, written as operators write it: every setting, every time.
SCRIPT = f"""set -e
for rail in $(seq 0 {PORTS - 1}); do
    port=rail$rail
    ip link set $port mtu 4200
    ethtool -A $port rx off tx off
    dcb app replace dev $port dscp-prio 26:3 48:6
    dcb pfc set dev $port prio-pfc all:off 3:on
    dcb ets set dev $port prio-tc all:0 3:3 6:6 tc-tsa all:ets 6:strict tc-bw all:0 0:50 3:50
    dcb buffer set dev $port prio-buffer all:0 3:1
    mkdir -p /sys/kernel/config/rdma_cm/rxe$rail
    echo 106 >/sys/kernel/config/rdma_cm/rxe$rail/ports/1/default_roce_tos
done
"""


class Comparison(NamedTuple):
    title: str
    unit: str
    most: float
    ours: float
    theirs: float

    @property
    def met(self) -> bool:
        return self.ours <= self.most * self.theirs

    def __str__(self) -> str:
        return (f"| {self.title} | {self.ours:.3g} {self.unit} | {self.theirs:.3g} {self.unit} "
                f"| {self.ours / self.theirs:.2f} "
                f"| {self.most}{'' if self.met else ', MISSED'} |")


def alternate(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """The median of each. The first round only warms the emulator."""
    results = [[measure() for measure in measures] for _ in range(1 + rounds)]
    return [statistics.median(each) for each in zip(*results[1:])]


def seconds_of(host: Host, command: str) -> float:
    start = time.monotonic()
    host.run(command)
    return time.monotonic() - start


def from_factory(host: Host, command: str) -> float:
    """Processor time, with the children's, which leaves out the waits for links."""
    for rail in host.rails:
        rail.factory_reset()
        rail.set_retrain_time(0)
    for rail in host.rails:
        rail.wait_for_link()
    timed = host.run(f"TIMEFORMAT='%U %S' bash -c 'time {command}'")
    assert_lossless(host.rails[-1])
    return sum(map(float, timed.stderr.splitlines()[-1].split()))


def compare_apply(host: Host, rounds: int) -> list[Comparison]:
    host.write("/tmp/qos.sh", SCRIPT)
    commands = ("roceguard apply", "sh /tmp/qos.sh")
    factory = alternate(rounds, *(lambda each=each: from_factory(host, each) for each in commands))
    host.run("roceguard apply")
    converged = alternate(rounds, *(lambda each=each: seconds_of(host, each) for each in commands))
    (loading,) = alternate(rounds, lambda: seconds_of(host, "roceguard --version"))
    print(f"roceguard --version takes {loading:.3g} s.\n")
    return [Comparison("Apply on converged ports", "s", 0.07, *converged),
            Comparison("Apply from factory state, link waits left out", "s", 0.5, *factory)]


def scrape_seconds(host: Host, port: int, kept: bool = False, path: str = "metrics") -> float:
    """By curl's own clock: its first request, or later ones over that connection."""
    scrape = f" -o /dev/null http://127.0.0.1:{port}/{path}"
    times = host.run("curl -sf -w '%{time_total} '" + (4 if kept else 1) * scrape).stdout.split()
    return statistics.median(map(float, times[kept:]))


def idle_shares(host: Host, ours: list[int], theirs: int) -> list[float]:
    """Of the processor, in per cent, while both are scraped as by Prometheus."""
    def spent() -> list[float]:
        return [sum(int(line.split()[0]) for line in host.run("cat " + " ".join(
            f"/proc/{pid}/task/*/schedstat" for pid in pids)).stdout.splitlines()) / 1e9
            for pids in (ours, [theirs])]

    before, start = spent(), time.monotonic()
    for _ in range(IDLE_SCRAPES):
        scrape_seconds(host, PORT), scrape_seconds(host, NODE_EXPORTER_PORT)
        time.sleep(SCRAPE_SECONDS - (time.monotonic() - start) % SCRAPE_SECONDS)
    return [100 * (now - then) / (time.monotonic() - start) for now, then in zip(spent(), before)]


def compare_daemon(lab: Lab, rounds: int) -> list[Comparison]:
    host = lab.hosts[0]
    program = unpacked("prometheus-node-exporter") / "usr/bin/prometheus-node-exporter"
    host.write("/tmp/node_exporter", program.read_bytes(), 0o755)
    command = ("/tmp/node_exporter --collector.disable-defaults --collector.infiniband "
               f"--collector.ethtool --web.listen-address=127.0.0.1:{NODE_EXPORTER_PORT}")
    with daemons(lab.hosts) as (daemon, _), host.start(command) as exporter:
        wait_for(lambda: f":{NODE_EXPORTER_PORT}" in host.run("ss -Hltn").stdout)
        scrapes = [alternate(rounds, *(partial(scrape_seconds, host, port, kept)
                                       for port in (PORT, NODE_EXPORTER_PORT)))
                   for kept in (False, True)]
        (floor,) = alternate(rounds, partial(scrape_seconds, host, PORT, path="healthz"))
        idle = idle_shares(host, daemon.pids(), exporter.pid)
        memory = megabytes(host, "Pss", *daemon.pids()), megabytes(host, "Pss", exporter.pid)
        private = [sum(megabytes(host, f"Private_{kind}", *pids) for kind in ("Clean", "Dirty"))
                   for pids in (daemon.pids(), [exporter.pid])]
    print("Private memory: {:.1f} MB, and the peer's {:.1f} MB.\n".format(*private))
    print(f"A new curl takes {floor:.3g} s for /healthz.\n")
    return [Comparison("Scrape, by a new curl", "s", 0.05, *scrapes[0]),
            Comparison("Scrape, over a kept connection", "s", 0.05, *scrapes[1]),
            Comparison("Idle CPU", "%", 1.0, *idle), Comparison("Memory", "MB", 0.9, *memory)]


def print_check(host: Host, rounds: int) -> bool:
    host.run("roceguard apply")
    assert len(json.loads(host.run("roceguard check --json").stdout)["ports"]) == PORTS
    (seconds,) = alternate(rounds, lambda: seconds_of(host, "roceguard check"))
    met = seconds - SAMPLING_SECONDS < MOST_BEYOND_SAMPLING
    print(f"\nA local check takes {seconds - SAMPLING_SECONDS:.2f} s beyond its sampling window; "
          f"under {MOST_BEYOND_SAMPLING} s is {'met' if met else 'MISSED'}.\n", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--watch-seconds", type=float, default=20,
                        help="for each size of peer list; 0 leaves that part out")
    options = parser.parse_args()
    with Lab(hosts=2, rails=PORTS) as lab:
        rows = compare_apply(lab.hosts[0], options.rounds) + compare_daemon(lab, options.rounds)
        print("| | roceguard | Peer | Ratio | Target |\n|---|---|---|---|---|", *rows, sep="\n")
        results = [row.met for row in rows] + [print_check(lab.hosts[0], options.rounds)]
        if options.watch_seconds:
            results.append(print_mesh_cost(lab, options.watch_seconds))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

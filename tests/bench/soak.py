"""Healthy incast among troubles that are no fault of the fabric, then a hung counter read.

Exits 1 if any daemon raises a failure or a warning, memory or descriptors grow, or the hung read
stops probes or scrapes.
"""

import argparse
import itertools
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TextIO

from tests.daemon import Daemon, daemons, raised_in
from tests.lab import Incast, Lab, in_parallel, wait_for
from tests.lab.traffic import IncastResult

TROUBLE_SECONDS = 15
REST_SECONDS = 10
READ_SECONDS = 0.008
# The flight recorder's incidents take up to 1.3 MiB as it fills.
ALLOWED_GROWTH_KIB = 1536
ALLOWED_DESCRIPTORS = 4


@dataclass
class Cast:
    """Hosts 0 and 2 send to host 1. Only the bystander's daemon is ever restarted."""

    steady: list[Daemon]
    bystander: Daemon
    earlier_logs: str = ""
    usages: list[list[tuple[int, int]]] = field(default_factory=list)


def starve(cast: Cast) -> None:
    spinners = [daemon.host.start("while :; do :; done")
                for daemon in (cast.steady[0], cast.bystander) for _ in range(3)]
    time.sleep(TROUBLE_SECONDS)
    in_parallel(lambda spinner: spinner.stop(), spinners)


def restart(cast: Cast, away_seconds: float = 0) -> None:
    cast.bystander.process.signal(signal.SIGKILL)
    cast.earlier_logs += cast.bystander.process.wait().stderr
    time.sleep(away_seconds)
    cast.bystander.start()


def vanish(cast: Cast) -> None:
    """The agent is gone, and its host answers nothing on the management network."""
    cast.bystander.host.mgmt_link.blackhole()
    restart(cast, TROUBLE_SECONDS)
    cast.bystander.host.mgmt_link.clear()


def freeze_host(cast: Cast) -> None:
    cast.bystander.host.freeze()
    time.sleep(TROUBLE_SECONDS)
    cast.bystander.host.thaw()


def freeze_watcher(cast: Cast) -> None:
    pid = cast.bystander.watcher_pid()
    cast.bystander.host.run(f"kill -STOP {pid}; sleep 3; kill -CONT {pid}")


def reset_counters(cast: Cast) -> None:
    in_parallel(lambda daemon: daemon.host.rails[0].clear_counters(), cast.steady)


def step_clocks(cast: Cast) -> None:
    for daemon, step in zip(cast.steady, ("+1 day", "-3 hours", "+20 seconds")):
        daemon.host.run(f"date --set '{step}'")


TROUBLES: list[Callable[[Cast], None]] = [
    starve, restart, freeze_host, reset_counters, vanish, step_clocks, freeze_watcher]


def usage(daemon: Daemon) -> tuple[int, int]:
    """Anonymous resident KiB, and descriptors, of the keeper and the watcher together."""
    pids = " ".join(map(str, daemon.pids()))
    numbers = daemon.host.run(f"for p in {pids}; do awk '/RssAnon/ {{print $2}}' /proc/$p/status; "
                              "ls /proc/$p/fd | wc -l; done").stdout.split()
    return sum(map(int, numbers[0::2])), sum(map(int, numbers[1::2]))


def report_usage(daemon: Daemon, series: list[tuple[int, int]]) -> bool:
    """Compares the least of each end's third, since a fetch under way holds a little more."""
    third = max(1, len(series) // 3)
    (kib, descriptors), (last_kib, last_descriptors) = (
        map(min, zip(*part)) for part in (series[:third], series[-third:]))
    print(f"{daemon.host.name}: memory {kib} -> {last_kib} KiB (most {max(series)[0]}), "
          f"descriptors {descriptors} -> {last_descriptors}")
    return (last_kib <= kib + ALLOWED_GROWTH_KIB
            and last_descriptors <= descriptors + ALLOWED_DESCRIPTORS)


def run_round(lab: Lab, cast: Cast, end: float) -> IncastResult:
    """A fresh incast, so that its start and its end are tried too, with each trouble in turn."""
    rails = lab.rail(0)
    with Incast([rails[0], rails[2]], rails[1]) as load:
        for trouble in itertools.takewhile(lambda _: time.monotonic() < end, TROUBLES):
            print(f"{end - time.monotonic():5.0f} s left: {trouble.__name__}", file=sys.stderr)
            trouble(cast)
            time.sleep(REST_SECONDS)
            cast.usages.append(in_parallel(usage, cast.steady))
        return load.so_far()


def soak(lab: Lab, cast: Cast, seconds: float) -> bool:
    rounds = []
    start = time.monotonic()
    while time.monotonic() < start + seconds:
        rounds.append(run_round(lab, cast, start + seconds))
        print(rounds[-1], file=sys.stderr)
        report_findings(cast, sys.stderr)
    result = IncastResult(*map(sum, zip(*rounds)))
    print(f"{time.monotonic() - start:.0f} s, {len(cast.usages)} troubles: "
          f"{result.delivered_bytes >> 20} MiB delivered, {result.pauses} pauses, "
          f"{result.ecn_marks} ECN marks, {result.drops} drops")
    for daemon in cast.steady:
        spent = daemon.metrics().value("counters_read_seconds_total")
        print(f"{daemon.host.name}: counter reads took {spent / (time.monotonic() - start):.2%}, "
              "waits for the CPU included")
    flat = [report_usage(daemon, list(series))
            for daemon, series in zip(cast.steady, zip(*cast.usages))]
    return all(flat) and result.pauses > 0 and result.ecn_marks > 0 and result.drops == 0


def hang(lab: Lab, seconds: float) -> bool:
    """With two hosts, every reply to the peer comes from the one whose read hangs."""
    with daemons(lab.hosts[:2]) as (hung, peer):
        rail = hung.host.rails[0]
        scrapes, stale = [], []
        rail.delay_counters(seconds)
        start, before = time.monotonic(), peer.metrics()
        while (asked := time.monotonic()) < start + seconds:
            metrics = hung.metrics()
            scrapes.append(time.monotonic() - asked)
            if metrics.value("stale", source="counters") and not metrics.value("ready"):
                stale.append(asked - start)
            time.sleep(1)
        after = peer.metrics()
        rail.delay_counters(0)
        sent, answered, lost = (
            sum(after.values(name)) - sum(before.values(name))
            for name in ("probes_sent_total", "probe_rtt_seconds_count", "probes_lost_total"))
        print(f"read hung for {seconds:.0f} s: {len(scrapes)} scrapes, the slowest "
              f"{max(scrapes):.2f} s; {len(stale)} marked stale, from {min(stale or [0]):.1f} s; "
              f"of the peer's {sent:.0f} probes {answered:.0f} were answered and {lost:.0f} lost")
        wait_for(lambda: hung.metrics().value("ready"), timeout=60)
        return (bool(stale) and answered > 0.95 * sent > 0 and lost == 0
                and not hung.ever_raised("fail") | peer.ever_raised("fail"))


def report_findings(cast: Cast, out: TextIO) -> bool:
    log = cast.earlier_logs + "".join(
        daemon.process.stderr for daemon in (*cast.steady, cast.bystander))
    failures, warnings = raised_in(log, "fail"), Counter(raised_in(log, "warn"))
    print(f"failures: {len(failures)}; warnings: {dict(warnings)}",
          *(line for line in log.splitlines() if raised_in(line)), sep="\n", file=out)
    return not failures and not warnings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--hang-seconds", type=float, default=60)
    options = parser.parse_args()
    with Lab(hosts=4, rails=1, leaves=2, spines=2) as lab:
        for rail in lab.rail(0):
            rail.delay_counters(READ_SECONDS)
        with daemons(lab.hosts) as running:
            cast = Cast(running[:3], running[3])
            results = [soak(lab, cast, 60 * options.minutes), report_findings(cast, sys.stdout)]
        results.append(hang(lab, options.hang_seconds))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

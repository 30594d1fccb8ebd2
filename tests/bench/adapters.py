"""Every family: apply and rollback from seeded random states, and a fault at each write in turn."""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

from tests import trials
from tests.configuring import set_policy
from tests.lab import Host, Lab, Rail, in_parallel, wait_for

HOSTS = 4
RAILS = 5
REPAIR_TARGET_SECONDS = 2


def start_afresh(rails: Sequence[Rail], variant: str) -> None:
    rails[0].host.run("rm -f /var/lib/roceguard/*")
    for rail in rails:
        rail.heal()
        rail.factory_reset()
    trials.prepare(rails, variant)


def attempt(trial: Callable[[], None], restart: Callable[[], None]) -> bool:
    try:
        trial()
    except AssertionError as error:
        print(f"FAILED: {error}", file=sys.stderr, flush=True)
        restart()
        return False
    return True


def random_states(host: Host, variants: Sequence[str], seeds: Sequence[int]) -> int:
    """Returns how many of this host's share of the seeds passed. The hosts share the variants."""
    restart = partial(start_afresh, host.rails, variants[host.index % len(variants)])
    own = seeds[host.index::HOSTS]
    restart()
    batches = (own[at:at + RAILS] for at in range(0, len(own), RAILS))
    return sum(len(batch) for batch in batches
               if attempt(partial(trials.from_random_states, host.rails, batch), restart))


def faults(host: Host, variant: str) -> tuple[int, int, int]:
    """Returns the writes of an apply, and the errors and kills in this host's share that passed."""
    rail = host.rails[0]
    restart = partial(start_afresh, [rail], variant)
    restart()
    before = trials.everything([rail])
    count = len(trials.writes_of_apply(rail))
    own = range(1 + host.index, count + 1, HOSTS)
    errors = sum(attempt(partial(trials.fail_at, rail, before, nth), restart) for nth in own)
    kills = sum(attempt(partial(trials.kill_at, rail, before, nth, nth % 3 == 0), restart)
                for nth in own)
    return count, errors, kills


def try_family(lab: Lab, family: str, states: int) -> bool:
    variants = trials.VARIANTS[family]
    passed = sum(in_parallel(partial(random_states, variants=variants, seeds=range(1, states + 1)),
                             lab.hosts))
    shares = in_parallel(partial(faults, variant=variants[-1]), lab.hosts)
    writes = shares[0][0]
    errors, kills = (sum(share[at] for share in shares) for at in (1, 2))
    print(f"| {family} | {passed} of {states} | {errors} of {writes} | {kills} of {writes} |",
          flush=True)
    return passed == states and errors == kills == writes


def repair_seconds(host: Host) -> list[float]:
    """From drift that the kernel announces to its repair, by the guest's clock."""
    start_afresh(host.rails, "mlx5")
    set_policy(host, *host.rails, mode="enforce")
    host.run("roceguard apply")
    times = []
    with host.start("exec roceguard daemon") as daemon:
        daemon.wait_for_output("mode enforce")
        for rail in host.rails * 2:
            state = f"/sys/kernel/debug/labnic/{rail.netdev}/state"
            lines = host.run(f"cat /proc/uptime; dcb app add dev {rail.netdev} dscp-prio 26:1;"
                             f"until grep -q 5/26:3 {state}; do sleep 0.05; done;"
                             "cat /proc/uptime").stdout.splitlines()
            times.append(float(lines[1].split()[0]) - float(lines[0].split()[0]))
            wait_for(lambda: daemon.stderr.count(" dscp_map: ") == len(times))
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--states", type=int, default=200, help="random states for each family")
    parser.add_argument("--family", action="append", choices=trials.VARIANTS)
    options = parser.parse_args()
    with Lab(hosts=HOSTS, rails=RAILS) as lab:
        print("| Family | Random states | Errors | Kills |\n|---|---|---|---|", flush=True)
        passed = [try_family(lab, family, options.states)
                  for family in options.family or trials.VARIANTS]
        times = repair_seconds(lab.hosts[0])
    print(f"Announced drift, {len(times)} runs: repaired in {median(times):.2f} s (median), "
          f"{max(times):.2f} s at worst; the target is {REPAIR_TARGET_SECONDS} s")
    return not all(passed) or max(times) > REPAIR_TARGET_SECONDS


if __name__ == "__main__":
    sys.exit(main())

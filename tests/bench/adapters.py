"""Every family: apply and rollback from seeded random states, and a fault at each write in turn."""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

from tests import trials
from tests.configuring import set_policy
from tests.lab import Host, Lab, in_parallel, wait_for

HOSTS = 4
RAILS = 5
REPAIR_TARGET_SECONDS = 2


def attempt(trial: Callable[[], None], restart: Callable[[], None]) -> bool:
    try:
        trial()
    except AssertionError as error:
        print(f"FAILED: {error}", file=sys.stderr, flush=True)
        restart()
        return False
    return True


def start_afresh(host: Host, rail_count: int, family: str) -> None:
    host.run("rm -f /var/lib/roceguard/*")
    for rail in host.rails[:rail_count]:
        rail.heal()
        rail.factory_reset()
    trials.prepare(host.rails[:rail_count], family)


def random_states(host: Host, family: str, seeds: Sequence[int]) -> int:
    """Returns how many of this host's share of the seeds passed."""
    restart = partial(start_afresh, host, RAILS, family)
    own = seeds[host.index::HOSTS]
    restart()
    batches = (own[at:at + RAILS] for at in range(0, len(own), RAILS))
    return sum(len(batch) for batch in batches
               if attempt(partial(trials.from_random_states, host.rails, batch), restart))


def faults(host: Host, family: str) -> tuple[int, int, int]:
    """Returns the writes of an apply, and the errors and kills in this host's share that passed."""
    restart = partial(start_afresh, host, 1, family)
    rail = host.rails[0]
    restart()
    count = len(trials.writes_of_apply(rail))
    own = range(1 + host.index, count + 1, HOSTS)
    errors = sum(attempt(partial(trials.fail_at, rail, nth), restart) for nth in own)
    kills = sum(attempt(partial(trials.kill_at, rail, nth, nth % 2 == 0), restart) for nth in own)
    return count, errors, kills


def repair_seconds(host: Host) -> list[float]:
    """From drift that the kernel announces to its repair, by the guest's clock."""
    start_afresh(host, RAILS, "mlx5")
    set_policy(host, *host.rails, mode="enforce")
    times = []
    with host.start("exec roceguard daemon") as daemon:
        wait_for(lambda: all(rail.state()["tos"] for rail in host.rails), timeout=60)
        for rail in host.rails * 2:
            state = f"/sys/kernel/debug/labnic/{rail.netdev}/state"
            lines = host.run(f"cat /proc/uptime; dcb app add dev {rail.netdev} dscp-prio 26:1;"
                             f"until grep -q 5/26:3 {state}; do sleep 0.05; done;"
                             "cat /proc/uptime").stdout.splitlines()
            times.append(float(lines[1].split()[0]) - float(lines[0].split()[0]))
            wait_for(lambda: daemon.stderr.count("26:1") == len(times))
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--states", type=int, default=200, help="random states for each family")
    parser.add_argument("--no-faults", action="store_true", help="leave out the errors and kills")
    parser.add_argument("families", nargs="*", default=trials.WRITABLE_FAMILIES)
    options = parser.parse_args()
    seeds = range(1, options.states + 1)
    missed = False
    print("| Family | Random states | Errors | Kills |\n|---|---|---|---|")
    with Lab(hosts=HOSTS, rails=RAILS) as lab:
        for family in options.families:
            passed = sum(in_parallel(partial(random_states, family=family, seeds=seeds), lab.hosts))
            shares = [] if options.no_faults else in_parallel(partial(faults, family=family),
                                                              lab.hosts)
            writes = shares[0][0] if shares else 0
            errors, kills = (sum(share[at] for share in shares) for at in (1, 2))
            print(f"| `{family}` | {passed} of {len(seeds)} | {errors} of {writes} "
                  f"| {kills} of {writes} |", flush=True)
            missed = missed or passed < len(seeds) or min(errors, kills) < writes
        times = repair_seconds(lab.hosts[0])
    print(f"Announced drift, {len(times)} runs: repaired in {median(times):.2f} s (median), "
          f"{max(times):.2f} s at worst; the target is {REPAIR_TARGET_SECONDS} s")
    return missed or max(times) > REPAIR_TARGET_SECONDS


if __name__ == "__main__":
    sys.exit(main())

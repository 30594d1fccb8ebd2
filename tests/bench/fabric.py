"""How well and how fast `fabric` locates simulated faults: ./run bench fabric"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter
from pathlib import Path

from tests.lab import in_parallel, paths

SIMULATE = "tests/bench/simulate"
LEAST_LOCATED = 0.97
MOST_WRONG = 0.01
LIMIT_SECONDS = 2
LIMIT_MIB = 1024
# Ten times the hosts may cost up to this many times the CPU.
MOST_GROWTH = 13
# The localiser was tuned on lower seeds.
FIRST_SEED = 300_000
# Has a storm, a lossy spine and a firmware outlier, so that there is much to read and to fold.
TIMED_SEED = 99
TIMED_RUNS = 5


def run_trials(program: Path, mode: list[str], first_seed: int, count: int) -> Counter[str]:
    def run(seeds: range) -> Counter[str]:
        command = [str(program), *mode, str(seeds.start), str(len(seeds))]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=True)
        return Counter(json.loads(done.stdout))

    workers = len(os.sched_getaffinity(0))
    bounds = [first_seed + count * worker // workers for worker in range(workers + 1)]
    return sum(in_parallel(run, [range(*pair) for pair in zip(bounds, bounds[1:])]), Counter())


def measure_accuracy(program: Path, hosts: int, first_seed: int, count: int) -> bool:
    score = run_trials(program, ["trials", str(hosts)], first_seed, count)
    kinds = [key.split()[1] for key in score if key.startswith("faults ")]
    faults, located = (sum(score[f"{what} {kind}"] for kind in kinds)
                       for what in ("faults", "located"))
    print(f"{count} trials of {hosts} hosts, seeds from {first_seed}:")
    for kind in kinds:
        print(f"  {kind:10} {score['located ' + kind]} of {score['faults ' + kind]} located")
    print(f"  located {located} of {faults} faults ({located / max(faults, 1):.1%}), "
          f"{score['hedged']} of them as unknown; "
          f"{score['wrong']} of {score['findings']} findings wrong "
          f"({score['wrong'] / max(score['findings'], 1):.2%}); "
          f"{score['symptoms']} symptoms explained, {score['unexplained']} failures left over")
    return located >= LEAST_LOCATED * faults and score["wrong"] <= MOST_WRONG * score["findings"]


def measure_early(program: Path, kind: str, first_seed: int, count: int) -> bool:
    score = run_trials(program, ["early", kind], first_seed, count)
    print(f"{count} {kind} faults from their onset: of {score['answers']} answers, "
          f"{score['sound links']} name a sound link, {score['elsewhere']} a sound switch and "
          f"{score['open']} give candidates; {score['located']} located, after a mean of "
          f"{score['seconds'] / max(score['located'], 1):.1f} s", flush=True)
    return not score["sound links"]


def run_command(directory: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak MiB."""
    start = time.monotonic()
    process = subprocess.Popen([paths.product(), "fabric", "--from", directory, "--json"],
                               stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 1, "the simulated faults were not found"
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure_costs(program: Path, form: str, *counts: int) -> list[tuple[float, ...]]:
    """The sizes take turns, so that a machine that changes speed slows both alike."""
    with tempfile.TemporaryDirectory() as scratch:
        directories = [Path(scratch, str(hosts)) for hosts in counts]
        for hosts, directory in zip(counts, directories):
            directory.mkdir()
            subprocess.run([program, form, str(hosts), str(TIMED_SEED), directory], check=True)
        rounds = [[run_command(str(each)) for each in directories] for _ in range(TIMED_RUNS)]
        costs = [tuple(map(statistics.median, zip(*runs))) for runs in zip(*rounds)]
        for directory, cost in zip(directories, costs):
            sizes = [file.stat().st_size for file in directory.iterdir()]
            packed = len(zlib.compress(next(directory.iterdir()).read_bytes()))
            print(f"{len(sizes)} reports of {statistics.mean(sizes) / 1000:.0f} kB, "
                  f"or {packed / 1000:.1f} kB in a history: "
                  "{:.2f} s, {:.2f} CPU s, {:.0f} MiB".format(*cost), flush=True)
    return costs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="at 1,000 hosts")
    parser.add_argument("--large-trials", type=int, default=20, help="at 10,000 hosts")
    parser.add_argument("--early-trials", type=int, default=50, help="of each kind of fault")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    build = paths.product().parent
    subprocess.run(["make", "-s", "-C", build, SIMULATE], check=True)
    program = build / SIMULATE

    measure_costs(program, "brief", 10_000)
    small, large = measure_costs(program, "reports", 1000, 10_000)
    met = large[0] < LIMIT_SECONDS and large[2] < LIMIT_MIB and large[1] <= MOST_GROWTH * small[1]
    met &= measure_accuracy(program, 1000, arguments.first_seed, arguments.trials)
    for kind in ("spine", "uplink", "leaf", "link"):
        met &= measure_early(program, kind, arguments.first_seed, arguments.early_trials)
    # Too few for a percentage to be a target.
    measure_accuracy(program, 10_000, arguments.first_seed, arguments.large_trials)
    print("Every target is met." if met else "A target is missed.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

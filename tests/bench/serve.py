"""How current `fabric --serve` keeps 10,000 made-up hosts, on one core: ./run bench serve"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.fabric import SIMULATE, TIMED_SEED
from tests.fabric_service import Daemons, Service, watching
from tests.lab import paths, wait_for

LIMIT_SECONDS = 10
LIMIT_MIB = 512
TRIALS = 8


def cpu_seconds(service: Service) -> float:
    fields = Path(f"/proc/{service.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def seconds_to_notice(service: Service, daemons: Daemons, host: int, report: Path) -> float:
    storm = dict(id="pfc.storm.source", status="fail", blame="host", port="rdma0",
                 summary="it sends pause without end", fix="shut its switch port")
    daemons.tell(host, json.loads(report.read_text()) | dict(verdict="not-ready", findings=[storm]))
    start = time.monotonic()
    wait_for(lambda: any(cause["host"].split(":")[0] == daemons.addresses[host]
                         for cause in service.causes()), 120, 0.1, "the storm")
    return time.monotonic() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=10_000)
    count = parser.parse_args().hosts
    subprocess.run(["make", "-s", "-C", paths.product().parent, SIMULATE], check=True)
    own_core, *others = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others)
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([paths.product().parent / SIMULATE, "brief", str(count), str(TIMED_SEED),
                        scratch], check=True)
        reports = sorted(Path(scratch).iterdir())
        daemons = Daemons(len(reports))
        for host, report in enumerate(reports):
            daemons.tell(host, json.loads(report.read_text()))
        start = time.monotonic()
        with watching(daemons, Path(scratch), ["taskset", "-c", str(own_core)]) as service:
            print(f"{len(reports)} hosts: the first answer after {time.monotonic() - start:.1f} s")
            start, spent, delays = time.monotonic(), cpu_seconds(service), []
            for trial in range(TRIALS):
                time.sleep(trial * 0.7)  # so that they begin at different times of a round
                host = len(reports) * trial // TRIALS + 3
                delays.append(seconds_to_notice(service, daemons, host, reports[host]))
            share = (cpu_seconds(service) - spent) / (time.monotonic() - start)
            service.get("/"), service.get("/v1/fabric")
            status = Path(f"/proc/{service.process.pid}/status").read_text()
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
    print(f"a storm shows after {min(delays):.1f} to {max(delays):.1f} s; "
          f"{share:.0%} of one core; {peak:.0f} MiB at most")
    met = max(delays) <= LIMIT_SECONDS and peak <= LIMIT_MIB
    print("Every target is met." if met else "A target is missed.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

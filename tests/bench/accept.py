"""How long `accept` takes on a made-up cluster, whose hosts take their time: ./run bench accept"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

from tests.simulated_agents import Cluster, Pace

LIMIT_SECONDS = 300
# Assumed, not measured: sshd and mstconfig; a switch that has just spoken; counters a second old.
PACE = Pace(start=15, listen=30, probe=15, open=0.3, connect=1, run=1.5, conclude=0.5)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=1000)
    hosts = parser.parse_args().hosts
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    cluster = Cluster(hosts, rails=8, leaf_size=32, pace=PACE)
    slow = [hosts // 7, hosts // 2, hosts - 3]
    cluster.slow = {("rx", host, host % 8): 0.1 for host in slow}
    with tempfile.TemporaryDirectory() as scratch:
        start = time.monotonic()
        result = cluster.accept(Path(scratch))
        seconds = time.monotonic() - start
        print(result.stderr, end="")
        right = (result.hosts("bad") == [cluster.names[host] for host in slow]
                 and len(result.hosts("good")) == hosts - len(slow))
        print(f"{hosts} hosts of 8 rails in {seconds:.0f} s and {result.report['load']['rounds']} "
              f"rounds; the three slow ports are {'' if right else 'not '}named, alone")
    met = right and seconds <= LIMIT_SECONDS
    print("The target is met." if met else "The target is missed.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

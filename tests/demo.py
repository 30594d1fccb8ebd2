"""What `./run` shows on a machine without RoCE: the whole job, on two lab guests."""

import sys

from tests.daemon import Daemon
from tests.lab import Lab, in_parallel

CHECK_PEERS = "roceguard check --peers host0,host1"


def step(lab: Lab, story: str, command: str, expect: int) -> None:
    """Run it on both hosts at once, and show what host0 printed."""
    print(f"\n== {story}\nhost0# {command}", flush=True)
    result = in_parallel(lambda host: host.run(command, check=False, timeout=120), lab.hosts)[0]
    print(f"{result.stdout}(exit {result.rc})", flush=True)
    if result.rc != expect:
        sys.exit(f"That should have exited with {expect}.\n{result.stderr}")


def scrape(lab: Lab) -> None:
    print("\n== With the wire mended, a daemon on each host probes the other and serves metrics."
          "\nhost0# roceguard daemon --peers host0,host1 &"
          "\nhost0# curl -s localhost:14791/metrics | grep -E 'ready|probes_|pause_seconds'",
          flush=True)
    daemons = [Daemon(host, lab.hosts) for host in lab.hosts]
    in_parallel(Daemon.wait_until_watching, daemons)
    for line in daemons[0].get("/metrics").splitlines():
        if line.startswith(("roceguard_ready", "roceguard_probes_", "roceguard_pfc_pause_seconds")):
            print(line)


def main() -> None:
    print("Booting two guests with an emulated ConnectX each, and a switch with PFC.", flush=True)
    with Lab(hosts=2, rails=1) as lab:
        lab.run_all("mkdir -p /etc/roceguard; "
                    """echo '{"firmware": "ignore"}' >/etc/roceguard/policy.json""")
        step(lab, "The ports are in their factory state, so the check fails.", "roceguard check", 1)
        step(lab, "Apply writes what differs, and reads it back.", "roceguard apply", 0)
        step(lab, "Both hosts now check each other with RDMA probes.", CHECK_PEERS, 0)
        lab.hosts[1].rails[0].link.limit_mtu(1500)
        step(lab, "One switch port is set to MTU 1500. Every host setting is still right.",
             CHECK_PEERS, 4)
        lab.fabric.clear()
        scrape(lab)
    print("\nThe lab is shut down. `./run lab` gives you a shell in one.")


if __name__ == "__main__":
    main()

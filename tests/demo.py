"""What `./run` shows on a machine without RoCE: the whole job, on three lab guests."""

import sys
import tempfile
from pathlib import Path

from tests.daemon import Daemon
from tests.lab import Lab, in_parallel, paths
from tests.login_node import LINK_MBPS, LoginNode
from tests.recipes import RECIPES, enter, pfc_on

CHECK_PEERS = "roceguard check --peers 'host[0-2]'"
POLICY = "/etc/roceguard/policy.json"
RECIPE = RECIPES["switch-vendor"]


def step(lab: Lab, story: str, command: str, expect: int) -> None:
    """Run it on all hosts at once, and show what host0 printed."""
    print(f"\n== {story}\nhost0# {command}", flush=True)
    result = in_parallel(lambda host: host.run(command, check=False, timeout=120), lab.hosts)[0]
    print(f"{result.stdout}(exit {result.rc})", flush=True)
    if result.rc != expect:
        sys.exit(f"That should have exited with {expect}.\n{result.stderr}")


def scrape(lab: Lab) -> None:
    print("\n== A daemon on each host probes the others and serves metrics."
          "\nhost0# roceguard daemon --peers 'host[0-2]' &"
          "\nhost0# curl -s localhost:14791/metrics | grep -E 'ready|probes_|pause_seconds'",
          flush=True)
    daemons = [Daemon(host, lab.hosts, host.run(f"cat {POLICY}").json()) for host in lab.hosts]
    in_parallel(Daemon.wait_until_watching, daemons)
    for line in daemons[0].get("/metrics").splitlines():
        if line.startswith(("roceguard_ready", "roceguard_probes_", "roceguard_pfc_pause_seconds")):
            print(line)


def accept(lab: Lab) -> None:
    out = paths.product().parent / "accept"
    print("\n== This machine, as a login node, tests them all through ssh: idle, and under load."
          f"\nlogin$ roceguard accept --hosts 'host[0-2]' --out {out}", flush=True)
    for rail in lab.rail(0):
        rail.link.set_rate(LINK_MBPS)
    with tempfile.TemporaryDirectory() as scratch:
        node = LoginNode(lab.hosts, Path(scratch), {"load": {"seconds": 1}})
        code = node.start(out=out, piped=False).wait()
    print(f"(exit {code})\n\nIts page is {out / 'report.html'}")
    if code:
        sys.exit("That should have exited with 0.")


def whole_job(lab: Lab) -> None:
    ours, theirs, *_ = lab.rail(0)
    in_parallel(RECIPE.enter_on, lab.rail(0))
    step(lab, "Somebody set this cluster up by hand, with DSCP 40 on priority 5. There is no "
         "policy,\n   so the hosts probe each other in that class.", CHECK_PEERS, 0)

    enter(theirs, RECIPE.departure)
    step(lab, "host1 gets PFC on another priority. host0 names it, and is not to blame.",
         CHECK_PEERS, 4)
    enter(theirs, pfc_on(RECIPE.priority))

    theirs.link.rewrite_dscp(0, only=RECIPE.dscp)
    step(lab, "host1 is mended. Now a switch port clears the DSCP.", CHECK_PEERS, 4)
    theirs.link.rewrite_dscp(-1)

    step(lab, "The switch is mended. A policy drafted from the host keeps it as it is.",
         f"roceguard init >{POLICY} && roceguard plan", 0)
    enter(ours, "ip link set $DEV mtu 1280")
    step(lab, "host0 drifts from that policy: exit 1, the only one to drain a node on.",
         "roceguard check --brief", 1)
    step(lab, "Apply writes what differs, and reads it back.", "roceguard apply", 0)
    scrape(lab)


def main() -> None:
    print("Booting three guests with an emulated ConnectX each, and a switch with PFC."
          "\n`./run lab` would give you a shell in one.", flush=True)
    with Lab(hosts=3, rails=1) as lab:
        whole_job(lab)
        accept(lab)


if __name__ == "__main__":
    main()

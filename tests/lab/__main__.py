"""python3 -m tests.lab: build the lab, or boot it and open a shell in a guest."""

import argparse
import sys

from .build import build
from .lab import Lab
from .rail import FAMILIES
from .shell import interact
from .tools import LabError


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tests.lab")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("build", help="download and compile what the lab needs")
    shell = commands.add_parser("shell", help="boot the lab and open a shell on host0")
    shell.add_argument("--hosts", type=int, default=2)
    shell.add_argument("--rails", type=int, default=2)
    shell.add_argument("--family", choices=FAMILIES, default="mlx5",
                       help="the adapter that every rail plays")
    shell.add_argument("--peers-run", metavar="COMMAND", default="",
                       help="start this on the other hosts, such as 'roceguard daemon'")
    return parser.parse_args()


def _shell(arguments: argparse.Namespace) -> int:
    print("lab: booting", file=sys.stderr)
    with Lab(arguments.hosts, arguments.rails) as lab:
        for host in lab.hosts:
            for rail in host.rails:
                if arguments.family != "mlx5":
                    rail.reload(arguments.family)
            if host.index and arguments.peers_run:
                host.start(arguments.peers_run)
            rails = ", ".join(f"{rail.netdev} {rail.ipv4}" for rail in host.rails)
            print(f"{host.name}: mgmt0 {host.mgmt_ip}, {rails}", file=sys.stderr)
        print("lab: leaving the shell ends the lab", file=sys.stderr)
        return interact(lab.hosts[0])


def main() -> int:
    arguments = _parse_arguments()
    try:
        if arguments.command == "shell":
            return _shell(arguments)
        build()
        return 0
    except (LabError, AssertionError) as error:
        print(f"lab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())

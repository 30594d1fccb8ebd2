"""`roceguard check --peers` in the lab, for system tests and benchmarks."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from tests.daemon import POLICY, Json
from tests.lab import Host, Link, Result, in_parallel

WIRE_FAULTS: dict[str, Callable[[Link], None]] = {
    "path.unreachable": lambda link: link.lose(1),
    "path.class": lambda link: link.blackhole(dscp=26),
    "path.loss": lambda link: link.lose(0.1),
    "path.flows": lambda link: link.kill_flows(0.3),
    "path.mtu": lambda link: link.limit_mtu(1500),
    "path.dscp": lambda link: link.rewrite_dscp(24, only=26),
    "path.ecn": lambda link: link.clear_ect(),
}


def apply(hosts: Sequence[Host], policy: Json) -> None:
    def apply_on(host: Host) -> None:
        host.write(POLICY, json.dumps(policy))
        host.run(f"roceguard apply --policy {POLICY}")

    in_parallel(apply_on, hosts)


def check_command(peers: Sequence[Host] | str, options: str = "--json") -> str:
    names = peers if isinstance(peers, str) else ",".join(peer.name for peer in peers)
    return f"roceguard check --policy {POLICY} --peers '{names}' {options}"


def check_all(hosts: Sequence[Host], options: str = "--json") -> list[Result]:
    """Start it on all the hosts at once, each with all of them as its list."""
    return in_parallel(
        lambda host: host.run(check_command(hosts, options), check=False, timeout=90), hosts)


def raised_on_ports(report: Json) -> set[tuple[str, Any]]:
    """The id and port of each warning and failure, and of each unknown about paths and peers."""
    return {(finding["id"], finding.get("port") or None) for finding in report["findings"]
            if finding["status"] in ("warn", "fail")
            or (finding["status"] == "unknown" and finding["id"].startswith(("path.", "peer.")))}


def finding_of(report: Json, finding_id: str, port: str | None = None) -> Json:
    (only,) = [finding for finding in report["findings"]
               if finding["id"] == finding_id and port in (None, finding.get("port"))]
    return only


def answered(report: Json) -> set[str]:
    """The addresses that have replied in each class that was probed."""
    return {path["destination"] for path in report["paths"]
            if path["roce"]["answered"]
            and (path["control"]["answered"] or not path["control"]["sent"])}

"""Made-up reports of a rail-optimised fleet, to be saved for `roceguard fabric --from`."""

import json
import random
from pathlib import Path
from typing import Any

Json = dict[str, Any]
NOW = 1_800_000_000
STORM_ONSET = NOW - 6
PROBES = 400


class Fleet:
    """All is well, until a method says otherwise. Each rail has its own leaves."""

    def __init__(self, hosts: int, rails: int, leaf_size: int) -> None:
        self._random = random.Random(1)
        self._leaf_size = leaf_size
        self.names = [f"gpu{host:0{len(str(hosts))}}" for host in range(hosts)]
        self.reports = [self._report(host, rails) for host in range(hosts)]
        self._incidents: dict[int, list[Json]] = {}

    @staticmethod
    def _address(host: int, rail: int) -> str:
        return f"10.{rail}.{host // 250}.{host % 250 + 1}"

    def _port(self, host: int, rail: int) -> Json:
        leaf = f"leaf{rail}-{host // self._leaf_size:02}"
        return dict(name=f"rdma{rail}", kind="physical", rail=rail, carrier=True,
                    gids=[dict(address=self._address(host, rail))],
                    neighbour=dict(switch=leaf, chassis=leaf,
                                   port=f"swp{host % self._leaf_size + 1}"))

    def _path(self, host: int, peer: int, rail: int) -> Json:
        median = self._random.uniform(8e-6, 12e-6)
        return dict(port=f"rdma{rail}", peer=self.names[peer], peer_port=f"rdma{rail}",
                    source=self._address(host, rail), destination=self._address(peer, rail),
                    roce=dict(answered=PROBES, lost=0, rtt_median_seconds=median,
                              rtt_p99_seconds=3 * median))

    def _report(self, host: int, rails: int) -> Json:
        peers = sorted({(host + step) % len(self.names) for step in (1, self._leaf_size)} - {host})
        return dict(schema=1, host=self.names[host], verdict="ready", time=NOW, findings=[],
                    ports=[self._port(host, rail) for rail in range(rails)],
                    paths=[self._path(host, peer, rail) for peer in peers for rail in range(rails)])

    def add_finding(self, host: int, rail: int, finding_id: str, **fields: object) -> Json:
        finding = dict(id=finding_id, status="fail", blame="fabric", port=f"rdma{rail}",
                       summary="it is wrong", fix="mend it") | fields
        self.reports[host]["findings"].append(finding)
        if finding["status"] == "fail" and not finding.get("waived"):
            self.reports[host]["verdict"] = "not-ready"
        return finding

    def paths(self, host: int, rail: int) -> list[Json]:
        return [path for path in self.reports[host]["paths"] if path["port"] == f"rdma{rail}"]

    def storm(self, source: int, victims: list[int], rail: int) -> None:
        """The source and the first three victims also have samples."""
        for order, host in enumerate([source, *victims]):
            onset = STORM_ONSET + min(order * 0.25, 1.5)
            finding_id, blame, flow = (("pfc.storm.victim", "fabric", "rx_pause") if order
                                       else ("pfc.storm.source", "host", "tx_pause"))
            finding = self.add_finding(host, rail, finding_id, blame=blame, onset=onset)
            samples = [dict(time=end, seconds=0.25, rx_pause={"seconds": 0},
                            tx_pause={"seconds": 0}) | {flow: {"seconds": 0.25 * (end > onset)}}
                       for end in (NOW - quarters / 4 for quarters in range(40, 0, -1))]
            if order <= 3:
                self._incidents[host] = [dict(finding=finding, samples=samples)]

    def lose(self, host: int, peer: int, rail: int, loss: float) -> None:
        """On the path from `host` to `peer`, if it probes that one."""
        for path in self.paths(host, rail):
            if path["peer"] == self.names[peer]:
                lost = round(loss * PROBES)
                path["roce"] |= dict(lost=lost, answered=PROBES - lost)
                self.add_finding(host, rail, "path.loss", peer=path["peer"], onset=NOW - 90)

    def bad_link(self, host: int, rail: int, loss: float) -> None:
        for other in range(len(self.names)):
            self.lose(host, other, rail, loss)
            self.lose(other, host, rail, loss)

    def trace(self, spines: int, bad_spine: int, unused: tuple[int, int]) -> None:
        """Rail 0's flows, one through each spine, but for one leaf's link to one spine."""
        for host, report in enumerate(self.reports):
            report["flows"] = []
            for path in self.paths(host, 0):
                peer = self.names.index(path["peer"])
                near, far = host // self._leaf_size, peer // self._leaf_size
                path |= dict(counted_since=NOW - 20, trace="done")
                report["flows"] += [
                    dict(path=report["paths"].index(path), traced=NOW - 1,
                         hops=[f"10.255.0.{near}", f"10.255.1.{spine}", f"10.255.0.{far}"],
                         on_route=dict(sent=100, lost=10 * (spine == bad_spine),
                                       first_loss=NOW - 19, last_loss=NOW - 2))
                    for spine in range(spines)
                    if near != far and unused not in ((near, spine), (far, spine))]
                if near != far:
                    self.lose(host, peer, 0, 0.025)

    def load_in_a_ring(self, slow: int) -> None:
        """As `check --load` on rail 0, where that host is slow both ways."""
        for host, report in enumerate(self.reports):
            flows = []
            for direction, step in (("tx", 1), ("rx", -1)):
                peer = (host + step) % len(self.names)
                flow = dict(pattern="pairs", direction=direction,
                            bits_per_second=20e9 if slow in (host, peer) else 380e9)
                flows.append(flow | dict(round=1, peer=self.names[peer], peer_port="rdma0"))
                if slow in (host, peer):
                    self.add_finding(host, 0, "load.bandwidth", peer=self.names[peer],
                                     evidence=flow | dict(peer_best_bits_per_second=380e9))
            report["load"] = [dict(port="rdma0", flows=flows)]

    def add_cables(self) -> None:
        """Sound 400G optics, whose ratios lie decades apart."""
        for host, report in enumerate(self.reports):
            report["health"] = [dict(
                name=port["name"], module=dict(standard="CMIS", vendor="LAB", part="DR4",
                                               serial=f"S{host}-{port['rail']}"),
                fec=dict(mode="rs544", error_ratio=10 ** self._random.uniform(-12, -7),
                         ratio_limit=2.4e-4, uncorrected_blocks=0),
                worst_lane=dict(lane=1, rx_power_watts=self._random.uniform(0.9e-3, 1.4e-3)))
                for port in report["ports"]]

    def silence(self, host: int) -> None:
        self.reports[host] = dict(collected={"as": self.names[host], "time": NOW,
                                             "problem": "connection refused"})

    def save(self, directory: Path) -> None:
        directory.mkdir()
        for host, report in enumerate(self.reports):
            (directory / f"{host}.json").write_text(json.dumps(report))
        for host, incidents in self._incidents.items():
            (directory / f"{host}.incidents").write_text(json.dumps({"incidents": incidents}))

"""A switch port and its cable: settings, faults and counters."""

import json
from collections.abc import Iterable
from typing import Literal, NamedTuple

from .switchd import SwitchProcess

ROCE_PRIORITY = 3
ROCE_TOS = 106
LINK_MBPS = 1000
ANY = -1
DCBX_DIALECTS = (None, "ieee", "cee")

# Seen from the switch: "out" is towards the host, or whatever else is at the far end.
Direction = Literal["out", "in", "both"]


def priority_mask(priorities: Iterable[int]) -> int:
    return sum(1 << priority for priority in set(priorities))


def _ppm(fraction: float) -> int:
    return round(fraction * 1_000_000)


class Label(NamedTuple):
    """What LLDP calls a port."""

    chassis: int
    switch: str
    port: str


class Link:
    def __init__(self, process: SwitchProcess, number: int, label: Label, far_end: str,
                 **defaults: int) -> None:
        self.number = number
        self.chassis, self.switch, self.port = self._label = label
        self.far_end = far_end
        self._process = process
        self._defaults = defaults

    def __repr__(self) -> str:
        return f"{self.switch}->{self.far_end}"

    def counters(self, priority: int | None = None) -> dict[str, int]:
        """Of one priority, or summed over all."""
        lanes = json.loads(self._ask("status"))
        if priority is not None:
            return lanes[priority]
        return {name: sum(lane[name] for lane in lanes) for name in lanes[0]}

    def clear_counters(self) -> None:
        self._ask("zero")

    def clear(self) -> None:
        """End every fault and restore every setting."""
        self._ask("defaults")
        self.configure(**self._defaults)
        self.chassis = self._label.chassis
        self.rename()

    def flush(self) -> None:
        """Discard what waits to leave by this port."""
        self._ask("flush")

    # Faults of the cable

    def lose(self, rate: float, dscp: int = ANY, seed: int = 1,
             direction: Direction = "out") -> None:
        self._fault(direction, loss_ppm=_ppm(rate), loss_dscp=dscp, seed=seed)

    def blackhole(self, dscp: int = ANY, direction: Direction = "out") -> None:
        """Lose RoCE with one DSCP or, with none given, every frame."""
        self._fault(direction, blackhole=dscp == ANY, blackhole_dscp=dscp)

    def kill_flows(self, fraction: float, direction: Direction = "out") -> None:
        """Lose all RoCE from a fixed subset of the UDP source ports."""
        self._fault(direction, dead_flows_ppm=_ppm(fraction))

    def limit_mtu(self, mtu: int, direction: Direction = "out") -> None:
        self._fault(direction, mtu=mtu)

    def rewrite_dscp(self, to: int, only: int = ANY, direction: Direction = "out") -> None:
        self._fault(direction, rewrite_to=to, rewrite_from=only)

    def clear_ect(self, direction: Direction = "out") -> None:
        self._fault(direction, clear_ect=True)

    def mark_ce(self, direction: Direction = "out") -> None:
        self._fault(direction, mark_ce=True)

    def delay(self, seconds: float, direction: Direction = "out") -> None:
        self._fault(direction, delay_us=round(seconds * 1_000_000))

    def reorder(self, rate: float = 0.05, seconds: float = 0.01,
                direction: Direction = "out") -> None:
        """Let others overtake that share of the RoCE frames, as spraying over paths does."""
        self._fault(direction, reorder_ppm=_ppm(rate), reorder_us=round(seconds * 1_000_000))

    def corrupt(self, rate: float, seed: int = 1) -> None:
        """Damage RoCE frames on their way to the host, whose NIC counts CRC errors."""
        self._fault("out", corrupt_ppm=_ppm(rate), seed=seed)

    # Settings of the port

    def set_pfc(self, priorities: Iterable[int]) -> None:
        self.configure(pfc=priority_mask(priorities))

    def set_headroom(self, size: int) -> None:
        self.configure(headroom_bytes=size)

    def set_mtu(self, mtu: int) -> None:
        """Unlike `limit_mtu`, it holds in both directions and LLDP announces it."""
        self.configure(mtu=mtu)

    def set_rate(self, mbps: float) -> None:
        """Limit what leaves by this port, which makes queues form."""
        self.configure(rate_kbps=round(mbps * 1000))

    def set_watchdog(self, detect: float = 0.4, restore: float = 0.4) -> None:
        """A queue paused for `detect` seconds discards for `restore` seconds. 0 turns it off."""
        self.configure(watchdog_ms=round(detect * 1000), watchdog_restore_ms=round(restore * 1000))

    def map_dscp(self, dscp: int, priority: int) -> None:
        self._ask("classify", dscp, priority)

    def route(self, destination: "Link", via: Iterable["Link"],
              priorities: Iterable[int] = range(8)) -> None:
        """Send what comes in here for a host's link out by one of `via`."""
        self._ask("route", destination.number, priority_mask(priorities),
                  sum(1 << link.number for link in via))

    def configure(self, **settings: int) -> None:
        """Set anything that switch/settings.c lists."""
        if settings:
            self._ask("set", *(f"{name} {value:d}" for name, value in settings.items()))

    # LLDP

    def announce(self, dcbx: str | None = "ieee", ttl: int = 120) -> None:
        """Send LLDP each second and on each change, with DCBX as "ieee", "cee" or not at all."""
        self.configure(lldp_ms=1000, lldp_ttl=ttl, dcbx=DCBX_DIALECTS.index(dcbx))

    def silence(self) -> None:
        """Stop sending LLDP, without a shutdown frame."""
        self.configure(lldp_ms=0)

    def rename(self, switch: str | None = None, port: str | None = None) -> None:
        """Announce other names. A surrogate such as "\\udcff" stands for a raw byte."""
        names = (self.switch if switch is None else switch, self.port if port is None else port)
        self._ask("label", self.chassis,
                  *(name.encode(errors="surrogateescape").hex() for name in names))

    def inject(self, frame: bytes, count: int = 1) -> None:
        """Send any Ethernet frame to the far end."""
        self._ask("inject", count, frame.hex())

    def _fault(self, direction: Direction, **values: int) -> None:
        sides = ("in", "out") if direction == "both" else (direction,)
        self.configure(**{f"{side}.{name}": value
                          for side in sides for name, value in values.items()})

    def _ask(self, command: str, *arguments: object) -> str:
        return self._process.ask(command, self.number, *arguments)

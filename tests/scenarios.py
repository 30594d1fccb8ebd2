"""Faults in the lab and the findings that they should raise, for the tests and the benchmark."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.lab import Lab, Rail, faults
from tests.lab.faults import Fault
from tests.lab.link import ROCE_PRIORITY

QUICK_TO_CLEAR = {"thresholds": {"event_clear_seconds": 2}}


def is_paused(rail: Rail) -> bool:
    return bool(rail.link.counters(ROCE_PRIORITY)["pausing"])


def is_pausing(rail: Rail) -> bool:
    return bool(rail.link.counters(ROCE_PRIORITY)["paused"])


@dataclass(frozen=True)
class Expected:
    host: int
    finding: str
    blame: str
    target: float | None = None  # seconds to detect
    reached: Callable[[Rail], bool] | None = None  # otherwise the fault reaches the host at once


@dataclass(frozen=True)
class Scenario:
    name: str
    inject: Callable[[Lab, list[Rail]], Fault]
    expected: tuple[Expected, ...]
    lanes: int = 0  # on how many rails of one switch it can run at once; 0 if it needs spines
    passing: bool = False  # it is over when `inject` returns


def on_link(rail: Rail, change: Callable[[], None]) -> Fault:
    with faults.building() as fault:
        change()
        fault.callback(rail.link.clear)
    return fault


def storm(_: Lab, rails: list[Rail]) -> Fault:
    """Host 1 sends nothing to the source: the storm reaches it through the trunks."""
    fault = faults.storm(rails[2], [rails[0]])
    fault.enter_context(faults.flood(rails[1], rails[3]))
    return fault


def watchdog(_: Lab, rails: list[Rail]) -> Fault:
    rails[1].link.set_watchdog()
    fault = faults.storm(rails[1], [rails[0]])
    fault.callback(rails[1].link.clear)
    return fault


def deaf_switch(_: Lab, rails: list[Rail]) -> Fault:
    """The switch ignores a slow receiver's pauses, so the adapter runs out of buffer."""
    with faults.building() as fault:
        rails[0].set_headroom(16384)
        rails[0].link.set_pfc([])
        fault.callback(rails[0].link.clear)
        rails[0].slow_down(200_000)
        fault.callback(rails[0].resume)
        fault.enter_context(faults.flood(rails[1], rails[0], 400_000))
    return fault


SCENARIOS = [
    Scenario("stuck receiver", storm, (
        Expected(2, "pfc.storm.source", "host", 1, is_pausing),
        Expected(0, "pfc.storm.victim", "fabric", 1, is_paused),
        Expected(1, "pfc.storm.victim", "fabric", 1, is_paused))),
    Scenario("deadlock", lambda lab, _: faults.deadlock(lab),
             tuple(Expected(host, "pfc.stall", "fabric", 3, is_paused) for host in range(4))),
    Scenario("15% loss on one spine", lambda lab, _: faults.lossy_spine(lab, 0.15),
             (Expected(0, "path.loss", "fabric"),)),
    Scenario("1% loss", lambda _, rails: on_link(rails[0], lambda: rails[0].link.lose(0.01)),
             (Expected(0, "path.loss", "fabric", 60),), lanes=5),
    Scenario("500 ms storm", lambda _, rails: faults.passing_storm(rails[1], [rails[0]], 0.5), (
        Expected(1, "pfc.storm.source", "host", 1, is_pausing),
        Expected(0, "pfc.storm.victim", "fabric", 1, is_paused)), lanes=5, passing=True),
    Scenario("slow receiver", lambda _, rails: faults.slow_receiver(rails[1], [rails[0]]),
             (Expected(1, "pfc.pressure", "host"), Expected(0, "pfc.pressure", "fabric")), lanes=5),
    Scenario("head-of-line blocking",
             lambda _, rails: faults.slow_receiver(rails[2], [rails[0]]),
             (Expected(1, "pfc.hol", "fabric"),), lanes=4),
    Scenario("switch watchdog", watchdog, (Expected(0, "pfc.watchdog", "fabric"),), lanes=3),
    Scenario("switch without PFC", deaf_switch, (Expected(0, "drop.lossless", "fabric"),), lanes=5),
    Scenario("flapping link", lambda _, rails: faults.flapping_link(rails[0]),
             (Expected(0, "link.flap", "host"),), lanes=5),
    Scenario("damaged frames", lambda _, rails: faults.crc_errors(rails[0], 0.2),
             (Expected(0, "link.errors", "fabric"),), lanes=5),
    Scenario("wrong priority",
             lambda _, rails: on_link(rails[0], lambda: rails[0].link.rewrite_dscp(8, only=26)),
             (Expected(0, "path.priority", "fabric"),), lanes=5),
    Scenario("too little headroom", lambda _, rails: faults.little_headroom(rails[:1], rails[1]),
             (Expected(0, "drop.retransmit", "fabric"),), lanes=2),
]

"""Fabric faults that arise from buffers, pauses and traffic. No counter is ever written.

Each function returns once its fault has taken hold, and the result's `clear()` ends it. Those that
involve pauses need ports that are already lossless on priority 3.
"""

import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from .fabric import Fabric
from .lab import Lab
from .link import LINK_MBPS, ROCE_PRIORITY, ROCE_TOS, Link
from .rail import Rail
from .traffic import Incast
from .wait import wait_for

FLOOD_BYTES_PER_SECOND = 1_500_000
# Frames in a routing loop go round as fast as the links allow, at the build machine's expense.
LOOP_MBPS = 100


class Fault(ExitStack):
    onset = 0.0  # time.monotonic() when it took hold

    def clear(self) -> None:
        self.close()


@contextmanager
def building() -> Iterator[Fault]:
    """Undo the steps taken so far if the fault fails to form."""
    fault = Fault()
    try:
        yield fault
    except BaseException:
        fault.clear()
        raise
    fault.onset = fault.onset or time.monotonic()


@contextmanager
def flood(sender: Rail, receiver: Rail, bytes_per_second: int = FLOOD_BYTES_PER_SECOND,
          tos: int = ROCE_TOS) -> Iterator[None]:
    """One-way filler in the RoCE class. It opens no QP, so the ports do not count as busy."""
    process = sender.host.start(f"lab-flood {receiver.ipv4} {tos} {bytes_per_second}")
    try:
        yield
    finally:
        process.signal(signal.SIGKILL)
        process.wait()


def _lane(link: Link) -> dict[str, int]:
    return link.counters(ROCE_PRIORITY)


def _wait(condition: Callable[[], bool], what: str) -> None:
    wait_for(condition, timeout=30, interval=0.01, what=f"{what} (are the ports lossless?)")


def _flood_until_paused(fault: Fault, senders: Sequence[Rail], receiver: Rail) -> None:
    before = {sender: _lane(sender.link)["pauses_sent"] for sender in senders}
    for sender in senders:
        fault.enter_context(flood(sender, receiver))
    _wait(lambda: all(_lane(sender.link)["pauses_sent"] > before[sender] for sender in senders),
          "pauses to reach the senders")


def storm(source: Rail, senders: Sequence[Rail]) -> Fault:
    """The source's receive path sticks, and its pauses spread back to all who send to it."""
    with building() as fault:
        source.stall()
        fault.callback(source.resume)
        _flood_until_paused(fault, senders, source)
    return fault


def passing_storm(source: Rail, senders: Sequence[Rail], seconds: float) -> Fault:
    """A storm that ends by itself, that long after it has reached the senders."""
    fault = storm(source, senders)
    time.sleep(seconds)
    source.resume()
    fault.clear()
    return fault


def slow_receiver(receiver: Rail, senders: Sequence[Rail],
                  bytes_per_second_each: int = 500_000) -> Fault:
    """The receiver pauses the switch for much of the time, but makes progress."""
    with building() as fault:
        receiver.slow_down(bytes_per_second_each * len(senders))
        fault.callback(receiver.resume)
        _flood_until_paused(fault, senders, receiver)
    return fault


def head_of_line(sender: Rail, congested: Rail, mbps: float = 4) -> Fault:
    """One congested link has the sender paused, which delays its traffic to idle hosts too."""
    with building() as fault:
        congested.link.set_rate(mbps)
        fault.callback(congested.link.set_rate, LINK_MBPS)
        _flood_until_paused(fault, [sender], congested)
    return fault


def _incast_until_dropping(senders: Sequence[Rail], receiver: Rail,
                           misconfigure: Callable[[Link], None]) -> Fault:
    with building() as fault:
        for sender in senders:
            misconfigure(sender.link)
            fault.callback(sender.link.clear)
        load = fault.enter_context(Incast(senders, receiver))
        _wait(lambda: load.so_far().drops > 0, "the switch to drop")
    return fault


def little_headroom(senders: Sequence[Rail], receiver: Rail) -> Fault:
    """Incast into a switch that has no room for what arrives after its XOFF."""
    return _incast_until_dropping(senders, receiver, lambda link: link.set_headroom(0))


def switch_without_pfc(senders: Sequence[Rail], receiver: Rail) -> Fault:
    """Incast into a switch on which the RoCE priority is lossy."""
    return _incast_until_dropping(senders, receiver, lambda link: link.set_pfc([]))


def lossy_spine(lab: Lab, rate: float = 0.05, spine: str = "spine0") -> Fault:
    """Loss for the source ports that ECMP sends through one spine."""
    with building() as fault:
        for link in lab.fabric.ports_of(spine):
            link.lose(rate, seed=link.number)
            fault.callback(link.lose, 0)
    return fault


def flapping_link(rail: Rail, down: float = 0.2, up: float = 1.0) -> Fault:
    with building() as fault:
        rail.flap(down, up)
        fault.callback(rail.host.run, f"roceguard clear {rail.netdev}")
        fault.callback(rail.wait_for_link)
        fault.callback(rail.stop_flapping)
    return fault


def crc_errors(rail: Rail, rate: float = 0.05) -> Fault:
    with building() as fault:
        rail.link.corrupt(rate)
        fault.callback(rail.link.corrupt, 0)
    return fault


def deadlock_ring(fabric: Fabric) -> list[Link]:
    """The ports whose queues wait for each other in `deadlock`."""
    switches = ["leaf0", "spine0", "leaf1", "spine1"]
    return [fabric.trunk(here, there) for here, there in zip(switches, switches[1:] + switches[:1])]


def deadlock(lab: Lab, rail: int = 0) -> Fault:
    """A passing routing loop fills a ring of buffers, each of which then waits for the next.

    On return the routes are sound again and nothing is sending, yet every host stays paused.
    """
    fabric, rails = lab.fabric, lab.rail(rail)
    ring = deadlock_ring(fabric)
    with building() as fault:
        fault.callback(fabric.flush)
        with ExitStack() as loop:
            loop.callback(fabric.restore_routes)
            for onward in ring:
                onward.set_rate(LOOP_MBPS)
                loop.callback(onward.set_rate, LINK_MBPS)
                for ingress in fabric.ports_of(onward.switch):
                    for destination in rails:
                        ingress.route(destination.link, [onward], [ROCE_PRIORITY])
            for sender in rails:
                far = next(other for other in rails if other.link.switch != sender.link.switch)
                loop.enter_context(flood(sender, far))
            _wait(lambda: _locked(ring, [sender.link for sender in rails]), "the ring to lock")
            fault.onset = time.monotonic()
    return fault


def _locked(ring: list[Link], host_links: list[Link]) -> bool:
    """Paused throughout two looks, between which not a frame moved."""
    def look() -> list[int]:
        lanes = [_lane(link) for link in ring]
        hosts_paused = all(_lane(link)["pausing"] for link in host_links)
        if hosts_paused and all(lane["paused"] for lane in lanes):
            return [lane["tx_frames"] for lane in lanes]
        return []

    first = look()
    return bool(first) and first == look()

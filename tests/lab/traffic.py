"""RDMA traffic between rails, made by perftest over rdma_cm with each port's default ToS."""

import itertools
import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass

from .link import LINK_MBPS
from .process import CommandFailed
from .rail import Rail
from .wait import in_parallel, wait_for

# Slow enough for emulated senders to overrun it.
BOTTLENECK_MBPS = 16
# 512 KiB in flight from each sender, whatever the MTU: more than the switch can buffer.
INCAST_OPTIONS = "--qp 4 --size 32768 --tx-depth 4"
ENDLESS = "--run_infinitely"

_service_ports = itertools.cycle(range(18515, 19515))


class Flow:
    """A perftest client and its server."""

    def __init__(self, sender: Rail, receiver: Rail, options: str,
                 tool: str = "ib_write_bw") -> None:
        port = next(_service_ports)
        command = f"{tool} --rdma_cm --CPU-freq --port {port} {options}"
        self.server = receiver.host.start(f"{command} --ib-dev {receiver.rdma}")
        wait_for(lambda: self._listening(receiver, port), what=f"{tool} to listen on {receiver}")
        self.client = sender.host.start(f"{command} --ib-dev {sender.rdma} {receiver.ipv4}")

    def wait(self, timeout: float = 60) -> str:
        """The client's report."""
        try:
            return self.client.wait(timeout, check=True).stdout
        finally:
            self.stop()

    def check(self) -> None:
        """Raise if an endless flow has ended."""
        if not self.client.running:
            raise CommandFailed(self.client.wait())

    def stop(self) -> None:
        for process in (self.client, self.server):
            process.signal(signal.SIGKILL)
            process.wait()

    def _listening(self, receiver: Rail, port: int) -> bool:
        if not self.server.running:
            raise CommandFailed(self.server.wait())
        return f":{port}" in receiver.host.run("rdma resource show cm_id").stdout


def perftest(sender: Rail, receiver: Rail, options: str = "--size 16384 --iters 50",
             tool: str = "ib_write_bw") -> list[float]:
    """Run one test and return its row of results: for bandwidth, [3] is the average in MiB/s."""
    report = Flow(sender, receiver, options, tool).wait()
    rows = re.findall(r"^\s*\d+\s+\d+\s+[\d.\s]+$", report, re.MULTILINE)
    return [float(word) for word in rows[-1].split()]


@dataclass(frozen=True)
class IncastResult:
    drops: int
    pauses: int
    ecn_marks: int
    delivered_bytes: int


class Incast:
    """Senders write to one receiver, whose link is slowed, until stopped."""

    def __init__(self, senders: Sequence[Rail], receiver: Rail,
                 mbps: float = BOTTLENECK_MBPS) -> None:
        self._receiver = receiver
        self._senders = senders
        self._before = IncastResult(0, 0, 0, 0)
        self._before = self.so_far()
        receiver.link.set_rate(mbps)
        self._flows = in_parallel(
            lambda sender: Flow(sender, receiver, f"{INCAST_OPTIONS} {ENDLESS}"), senders)

    def so_far(self) -> IncastResult:
        """What the senders' and the receiver's switch ports have counted since the start."""
        inbound = [sender.link.counters() for sender in self._senders]
        outbound = self._receiver.link.counters()
        return IncastResult(
            sum(port["buffer_drops"] for port in inbound) - self._before.drops,
            sum(port["pauses_sent"] for port in inbound) - self._before.pauses,
            outbound["ecn_marks"] - self._before.ecn_marks,
            outbound["tx_bytes"] - self._before.delivered_bytes)

    def wait_until_delivered(self, size: int) -> None:
        def delivered() -> bool:
            for flow in self._flows:
                flow.check()
            return self.so_far().delivered_bytes >= size

        wait_for(delivered, timeout=60, what=f"{size} bytes of incast")

    def stop(self) -> IncastResult:
        result = self.so_far()
        in_parallel(Flow.stop, self._flows)
        self._receiver.link.set_rate(LINK_MBPS)
        return result

    def __enter__(self) -> "Incast":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def incast(senders: Sequence[Rail], receiver: Rail, size: int = 4 << 20) -> IncastResult:
    """Run incast until the switch has delivered `size` bytes."""
    with Incast(senders, receiver) as running:
        running.wait_until_delivered(size)
        return running.so_far()

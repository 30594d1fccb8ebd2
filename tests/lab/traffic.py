"""RDMA traffic between rails, made by perftest over rdma_cm with each port's default ToS."""

import itertools
import re
import signal
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .link import LINK_MBPS
from .process import CommandFailed
from .rail import Rail
from .wait import in_parallel, wait_for

# Emulated senders overrun the first on an idle machine, and the second on any.
BOTTLENECK_MBPS = 16
# At 1 Mbit/s a buffer takes 0.4 s to drain, and a pause of that length is a storm.
SQUEEZE_MBPS = 4
# 512 KiB in flight from each sender, whatever the MTU: more than the switch can buffer.
INCAST_OPTIONS = "--qp 4 --size 32768 --tx-depth 4"
ENDLESS = "--run_infinitely"
CONNECT_ATTEMPTS = 5

_service_ports = itertools.cycle(range(18515, 19515))


class Flow:
    """A perftest client and its server."""

    def __init__(self, sender: Rail, receiver: Rail, options: str,
                 tool: str = "ib_write_bw") -> None:
        # perftest connects twice, and on a slow machine its second try can beat its own listener.
        for _ in range(CONNECT_ATTEMPTS):
            self._connect(sender, receiver, f"stdbuf -oL {tool} --rdma_cm --CPU-freq {options}")
            if "RDMA_CM_EVENT_REJECTED" not in self.client.stderr:
                break
            self.stop()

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

    def _connect(self, sender: Rail, receiver: Rail, command: str) -> None:
        port = next(_service_ports)
        self.server = receiver.host.start(f"{command} -p {port} -d {receiver.rdma}")
        wait_for(lambda: self._listening(receiver, port), what=f"perftest to listen on {receiver}")
        self.client = sender.host.start(f"{command} -p {port} -d {sender.rdma} {receiver.ipv4}")
        wait_for(lambda: "#bytes" in self.client.stdout or not self.client.running, timeout=60,
                 what=f"perftest to connect from {sender}")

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


class IncastResult(NamedTuple):
    drops: int
    pauses: int
    ecn_marks: int
    delivered_bytes: int


class Incast:
    """Senders write to one receiver, whose link is slowed, until stopped."""

    def __init__(self, senders: Sequence[Rail], receiver: Rail,
                 mbps: float = BOTTLENECK_MBPS) -> None:
        self._receiver = receiver
        self._before = self._totals()
        receiver.link.set_rate(mbps)
        self._flows = in_parallel(
            lambda sender: Flow(sender, receiver, f"{INCAST_OPTIONS} {ENDLESS}"), senders)
        # However starved the senders are, begin with a buffer that has filled.
        receiver.link.set_rate(min(mbps, SQUEEZE_MBPS))
        self._wait_until(lambda result: result.drops + result.pauses > 0, "congestion")
        receiver.link.set_rate(mbps)

    def so_far(self) -> IncastResult:
        """What the switches have counted since the start."""
        return IncastResult(*(now - before for now, before in zip(self._totals(), self._before)))

    def wait_until_delivered(self, size: int) -> None:
        self._wait_until(lambda result: result.delivered_bytes >= size, f"{size} bytes of incast")

    def stop(self) -> IncastResult:
        result = self.so_far()
        in_parallel(Flow.stop, self._flows)
        self._receiver.link.set_rate(LINK_MBPS)
        return result

    def __enter__(self) -> "Incast":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _totals(self) -> IncastResult:
        fabric = self._receiver.host.fabric.counters()
        return IncastResult(fabric["buffer_drops"], fabric["pauses_sent"], fabric["ecn_marks"],
                            self._receiver.link.counters()["tx_bytes"])

    def _wait_until(self, condition: Callable[[IncastResult], bool], what: str) -> None:
        def reached() -> bool:
            for flow in self._flows:
                flow.check()
            return condition(self.so_far())

        wait_for(reached, timeout=60, what=what)


def incast(senders: Sequence[Rail], receiver: Rail, size: int = 4 << 20) -> IncastResult:
    """Run incast until the switch has delivered `size` bytes."""
    with Incast(senders, receiver) as running:
        running.wait_until_delivered(size)
        return running.so_far()

"""A `roceguard daemon` in a lab guest, for system tests and benchmarks."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tests.lab import Host, in_parallel, wait_for

Json = dict[str, Any]
POLICY = "/tmp/policy.json"
PORT = 14791


def raised_in(log: str, status: str = "fail|warn") -> list[str]:
    """The id of each finding that a daemon's log raises with that status."""
    return re.findall(rf"(\w+\.[\w.]+)(?: on \S+)?(?: to \S+)?: (?:{status}), blame", log)


class Metrics:
    """A page of Prometheus text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.series = [(name, dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value))
                       for name, labels, value
                       in re.findall(r"^roceguard_(\w+)(\{.*\})? (\S+)$", text, re.MULTILINE)]

    def values(self, name: str, **labels: object) -> list[float]:
        wanted = {key: str(value) for key, value in labels.items()}.items()
        return [value for each, has, value in self.series if each == name and wanted <= has.items()]

    def value(self, name: str, **labels: object) -> float:
        (only,) = self.values(name, **labels)
        return only


class Daemon:
    def __init__(self, host: Host, peers: Sequence[Host] = (), policy: Json | None = None) -> None:
        self.host = host
        self._command = f"roceguard daemon --policy {POLICY}"
        if peers:
            self._command += f" --peers {','.join(peer.name for peer in peers)}"
        host.write(POLICY, json.dumps(policy or {}))
        self.start()

    def start(self) -> None:
        self.process = self.host.start(self._command)

    def get(self, path: str, check: bool = True) -> str:
        return self.host.run(f"/lab/busybox wget -qO- http://127.0.0.1:{PORT}{path}", check).stdout

    def report(self) -> Json:
        return json.loads(self.get("/v1/report"))

    def metrics(self) -> Metrics:
        return Metrics(self.get("/metrics"))

    def watcher_pid(self) -> int:
        pid = self.process.pid
        return int(self.host.read(f"/proc/{pid}/task/{pid}/children").split()[0])

    def pids(self) -> tuple[int, int]:
        return self.process.pid, self.watcher_pid()

    def wait_until_watching(self) -> None:
        """Until counters are judged and, if there are peers, every port has had replies."""
        def watching() -> bool:
            assert self.process.running, self.process.stderr
            metrics = Metrics(self.get("/metrics", check=False))
            replies = metrics.values("probe_rtt_seconds_count")
            return (metrics.values("stale") == [0, 0]
                    and ("--peers" not in self._command or min(replies, default=0) > 0)
                    and not self.report()["incomplete"])

        wait_for(watching, timeout=40, interval=0.2, what=f"the daemon on {self.host}")

    def wait_for_samples(self, count: int, port: str = "rail0") -> None:
        """Until the port's counters have been read that many more times."""
        seen = set()

        def enough() -> bool:
            seen.add(self.metrics().value("counters_read_seconds_total", port=port))
            return len(seen) > count

        wait_for(enough, timeout=20 + 5 * count, interval=0.3, what="samples")

    def log(self, finding_id: str, port: str = "rail0") -> list[str]:
        """What was logged of a finding, in order: `fail, blame host`, `cleared`..."""
        return re.findall(rf"{re.escape(finding_id)} on {port}(?: to \S+)?: (cleared|[^:\n]+(?=:))",
                          self.process.stderr)

    def is_raised(self, finding_id: str, port: str = "rail0") -> bool:
        return self.log(finding_id, port)[-1:] not in ([], ["cleared"])

    def ever_raised(self, status: str = "fail|warn") -> set[str]:
        return set(raised_in(self.process.stderr, status))

    def wait_until_raised(self, finding_id: str, port: str = "rail0", timeout: float = 40) -> Json:
        """The finding, as the flight recorder has it."""
        self._wait(lambda: self.is_raised(finding_id, port), timeout, finding_id)
        findings = [each["finding"] for each in json.loads(self.get("/v1/incidents"))["incidents"]]
        return [each for each in findings if (each["id"], each["port"]) == (finding_id, port)][-1]

    def wait_until_logged(self, text: str, timeout: float = 60) -> None:
        self._wait(lambda: text in self.process.stderr, timeout, repr(text))

    def wait_until_cleared(self, finding_id: str, port: str = "rail0", timeout: float = 60) -> None:
        self._wait(lambda: not self.is_raised(finding_id, port), timeout, f"{finding_id} to clear")

    def _wait(self, condition: Callable[[], bool], timeout: float, what: str) -> None:
        try:
            wait_for(condition, timeout, what=f"{what} on {self.host}")
        except TimeoutError as error:
            raise TimeoutError(f"{error}\n{self.process.stderr}") from None


@contextmanager
def daemons(hosts: Sequence[Host], policy: Json | None = None,
            awaited: bool = True) -> Iterator[list[Daemon]]:
    """Apply the policy, and watch from a daemon on each host. Several probe each other."""
    def start(host: Host) -> Daemon:
        host.write(POLICY, json.dumps(policy or {}))
        host.run(f"roceguard apply --policy {POLICY}")
        return Daemon(host, hosts if len(hosts) > 1 else (), policy)

    running = in_parallel(start, hosts)
    try:
        if awaited:
            in_parallel(Daemon.wait_until_watching, running)
        yield running
    finally:
        in_parallel(lambda daemon: daemon.process.stop(), running)

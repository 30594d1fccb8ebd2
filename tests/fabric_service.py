"""`fabric --serve` on this machine, and made-up daemons for it to ask."""

import asyncio
import http.client
import json
import re
import subprocess
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.fleet_reports import Json
from tests.lab import wait_for
from tests.loopback import BINARY, HOME, conversing, free_port


class Daemons:
    """Each has an address of its own on the loopback device."""

    def __init__(self, count: int) -> None:
        self.addresses = [f"127.1.{host // 250}.{host % 250 + 1}" for host in range(count)]
        self.whole_reports = 0
        self.questions = 0
        self._reports: dict[str, tuple[bytes, bytes]] = {}

    def tell(self, host: int, report: Json | None) -> None:
        """What it answers from now on. With None, it hangs up."""
        self._reports.pop(self.addresses[host], None)
        if report:
            members = json.dumps({key: report[key] for key in report if key != "time"},
                                 separators=(",", ":")).encode()[1:]
            self._reports[self.addresses[host]] = (b"%016x" % zlib.crc32(members), members)

    def tell_all(self, reports: Sequence[Json]) -> None:
        for host, report in enumerate(reports):
            self.tell(host, report)

    async def answer(self, request: asyncio.StreamReader, out: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            target = (await request.readuntil(b"\r\n\r\n")).split()[1]
            self.questions += 1
            if known := self._reports.get(out.get_extra_info("sockname")[0]):
                body = self._body(target, *known)
                out.write(b"HTTP/1.1 %d -\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s"
                          % (200 if body else 404, len(body), body))
        out.close()

    def _body(self, target: bytes, gist: bytes, members: bytes) -> bytes:
        if not target.startswith(b"/v1/report?brief"):
            return b""
        if target.endswith(b"&unless=" + gist):
            return b'{"unchanged":true}\n'
        self.whole_reports += 1
        return b'{"gist":"%s","time":%.3f,%s' % (gist, time.time(), members)


class Service:
    def __init__(self, hosts: str, log: Path, *flags: object, before: Sequence[str] = ()) -> None:
        self.port = free_port()
        self.url = f"http://{HOME}:{self.port}/"
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*before, BINARY, "fabric", "--hosts", hosts, "--serve", str(self.port),
                 *map(str, flags)], stdout=output, stderr=output)

    def get(self, path: str) -> str:
        """Empty until it answers."""
        assert self.process.poll() is None, self.log.read_text()
        connection = http.client.HTTPConnection(HOME, self.port, 60)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.read().decode() if response.status == 200 else ""
        except ConnectionRefusedError:
            return ""
        finally:
            connection.close()

    def causes(self) -> list[dict[str, str]]:
        """The labels of each, in its metrics."""
        return [dict(re.findall(r'(\w+)="([^"]*)"', labels))
                for labels in re.findall(r"^roceguard_fabric_cause\{(.*)\}", self.get("/metrics"),
                                         re.MULTILINE)]

    def value(self, series: str) -> float:
        return float(re.search(rf"^{series} (\S+)", self.get("/metrics"), re.MULTILINE)[1])


@contextmanager
def serving(hosts: str, log: Path, *flags: object, before: Sequence[str] = ()) -> Iterator[Service]:
    service = Service(hosts, log, *flags, before=before)
    try:
        wait_for(lambda: service.get("/edition"), 120, what="the first round")
        yield service
    finally:
        service.process.terminate()
        status = service.process.wait(20)
    assert status == 0, log.read_text()


@contextmanager
def watching(daemons: Daemons, scratch: Path, before: Sequence[str] = ()) -> Iterator[Service]:
    with conversing(daemons.answer) as port:
        (scratch / "hosts").write_text("".join(f"{each}:{port}\n" for each in daemons.addresses))
        with serving(f"@{scratch}/hosts", scratch / "service.log", before=before) as service:
            yield service

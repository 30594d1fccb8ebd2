"""roceguard on this machine, where it needs no RDMA: its HTTP side, and servers to stand in."""

import asyncio
import hashlib
import http.client
import os
import re
import signal
import socket
import subprocess
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from tests.lab import wait_for

BINARY = Path(os.environ.get("ROCEGUARD_BIN", Path(__file__).parents[1] / "build/roceguard"))
HOME = "127.0.0.1"
CHALLENGE = 'Digest realm="roceguard", qop="auth", algorithm=SHA-256, nonce="12ab"'


def free_port() -> int:
    with socket.create_server((HOME, 0)) as listener:
        return listener.getsockname()[1]


def run(*arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True,
                          timeout=60, **options)


class LoopbackDaemon:
    def __init__(self, log: Path, *arguments: object, **options: Any) -> None:
        self.port = free_port()
        self.address = f"{HOME}:{self.port}"
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [BINARY, "daemon", "--verbose", "--listen", self.address, *map(str, arguments)],
                stdout=output, stderr=output, **options)

    @property
    def log(self) -> str:
        return self._log.read_text()

    def listens(self) -> bool:
        assert self.process.poll() is None, self.log
        with socket.socket() as probe:
            return probe.connect_ex((HOME, self.port)) == 0

    def get(self, path: str, token: str = "", source: str = HOME) -> tuple[int, str]:
        connection = http.client.HTTPConnection(HOME, self.port, 8, (source, 0))
        try:
            connection.request("GET", path,
                               headers={"Authorization": f"Bearer {token}"} if token else {})
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def reload(self) -> None:
        """Returns when the watcher has heard of it."""
        def count() -> list[str]:
            return [line for line in self.get("/metrics")[1].splitlines()
                    if line.startswith("roceguard_policy_reloads_total")]

        before = wait_for(count)
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: count() != before, what="the reload")

    def watcher(self) -> Path:
        """Its folder in /proc."""
        pid = self.process.pid
        return Path("/proc", Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])

    def peak_megabytes(self) -> float:
        status = (self.watcher() / "status").read_text().split()
        return int(status[status.index("VmHWM:") + 1]) / 1024


@contextmanager
def loopback_daemon(log: Path, *arguments: object, **options: Any) -> Iterator[LoopbackDaemon]:
    daemon = LoopbackDaemon(log, *arguments, **options)
    try:
        wait_for(daemon.listens, interval=0.01, what="the daemon")
        yield daemon
    finally:
        daemon.process.terminate()
        status = daemon.process.wait(20)
    assert status == 0, daemon.log


@contextmanager
def stand_in(answer: Callable[[BaseHTTPRequestHandler], None]) -> Iterator[str]:
    """An HTTP server that hands each GET to `answer`. Gives its HOST:PORT."""
    handler = type("Handler", (BaseHTTPRequestHandler,),
                   {"do_GET": answer, "log_message": lambda *_: None})
    with ThreadingHTTPServer((HOME, 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"{HOME}:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def conversing(converse: Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]
               ) -> Iterator[int]:
    """Hands it each connection to any address of the loopback device. Gives the port."""
    async def serve() -> None:
        async with await asyncio.start_server(converse, sock=listener, limit=1 << 23, backlog=4096):
            await asyncio.to_thread(over.wait)

    over = threading.Event()
    with socket.socket() as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        listener.bind(("", 0))
        listener.listen()
        thread = threading.Thread(target=lambda: asyncio.run(serve()))
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            over.set()
            thread.join()


def reply(request: BaseHTTPRequestHandler, body: bytes = b"", status: int = 200,
          **headers: str) -> None:
    request.send_response(status)
    for name, value in headers.items():
        request.send_header(name, value)
    request.end_headers()
    request.wfile.write(body)


def proves(authorization: str, token: str) -> bool:
    """Whether that header answers CHALLENGE for a GET with the token."""
    def sha256(*parts: str) -> str:
        return hashlib.sha256(":".join(parts).encode()).hexdigest()

    given = dict(re.findall(r'(\w+)="?([^",]*)', authorization))
    return given["response"] == sha256(sha256(given["username"], "roceguard", token), "12ab",
                                       given["nc"], given["cnonce"], "auth",
                                       sha256("GET", given["uri"]))

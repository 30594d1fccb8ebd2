"""Debian's Prometheus, unpacked into the lab's cache and run on loopback."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from tests.lab import wait_for
from tests.lab.debian import unpacked
from tests.lab.tools import run_tool


def _program(name: str) -> Path:
    return unpacked("prometheus") / "usr/bin" / name


def check_metrics(text: str) -> None:
    """Raise unless promtool finds nothing to say."""
    run_tool(_program("promtool"), "check", "metrics", stdin=text)


class Prometheus:
    def __init__(self, address: str) -> None:
        self._address = address

    def query(self, expression: str) -> list[dict[str, Any]]:
        """The result; empty while the server is starting."""
        url = f"http://{self._address}/api/v1/query?{urlencode({'query': expression})}"
        try:
            with build_opener(ProxyHandler({})).open(url, timeout=20) as answer:
                return json.load(answer)["data"]["result"]
        except HTTPError as error:
            if error.code == 503:
                return []
            raise


@contextmanager
def scraping(port: int, directory: Path) -> Iterator[Prometheus]:
    """Run a server that scrapes that port of 127.0.0.1."""
    config, log = directory / "prometheus.yml", directory / "prometheus.log"
    config.write_text(json.dumps({"scrape_configs": [{
        "job_name": "roceguard", "scrape_interval": "2s", "scrape_timeout": "2s",
        "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}]}))
    command = [_program("prometheus"), f"--config.file={config}",
               f"--storage.tsdb.path={directory / 'data'}", "--web.listen-address=127.0.0.1:0"]
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as server:
        try:
            found = wait_for(lambda: re.search(r'"Listening on" address=(\S+)', log.read_text()))
            yield Prometheus(found[1])
        finally:
            server.kill()

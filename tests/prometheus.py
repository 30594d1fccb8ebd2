"""Debian's Prometheus, unpacked into the lab's cache and run on loopback with the shipped rules."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from tests.lab import wait_for
from tests.lab.debian import unpacked
from tests.lab.paths import CHECKOUT
from tests.lab.tools import run_tool

ETC = CHECKOUT / "etc"
GRAFANA_VARIABLES = {"$job": "roceguard", "$instance": ".*", "$__rate_interval": "2m"}


def _program(name: str) -> Path:
    return unpacked("prometheus") / "usr/bin" / name


def promtool(*arguments: str | Path, stdin: str = "") -> None:
    """Raise, with what it printed, unless it succeeds."""
    run_tool(_program("promtool"), *arguments, stdin=stdin)


def amtool(*arguments: str | Path) -> str:
    return subprocess.run([unpacked("prometheus-alertmanager") / "usr/bin/amtool", *arguments],
                          stdout=subprocess.PIPE, text=True, check=True, timeout=60).stdout


def uninhibited(config: Path, alerts: Sequence[str], scratch: Path) -> set[str]:
    """Those that Alertmanager would send. Each is a name and its labels, as amtool takes them."""
    log = scratch / "alertmanager.log"
    package = unpacked("prometheus-alertmanager")
    # Debian's build looks for its templates in /usr/share alone.
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c",
               'mount --bind "$0" /usr/share && exec "$@"', package / "usr/share",
               package / "usr/bin/prometheus-alertmanager",
               f"--config.file={config}", f"--storage.path={scratch}", "--cluster.listen-address=",
               "--web.listen-address=127.0.0.1:0"]
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as server:
        try:
            found = wait_for(lambda: re.search(r'"Listening on" address=(\S+)', log.read_text()))
            url = f"--alertmanager.url=http://{found[1]}"
            for alert in alerts:
                amtool(url, "alert", "add", *alert.split(), f"--annotation=given={alert}")
            return {each["annotations"]["given"]
                    for each in json.loads(amtool(url, "alert", "query", "--output=json"))}
        finally:
            server.kill()


def check_metrics(text: str) -> None:
    promtool("check", "metrics", stdin=text)


def dashboard_queries() -> dict[str, str]:
    """The PromQL of each panel and variable, by name, as Grafana would send it for all hosts."""
    dashboard = json.loads((ETC / "grafana/roceguard.json").read_text())
    queries = {f"{panel['title']} {target['refId']}": target["expr"]
               for panel in dashboard["panels"] for target in panel.get("targets", ())}
    for variable in dashboard["templating"]["list"]:
        if variable["type"] == "query":
            queries[variable["name"]] = re.sub(r"label_values\((.*), (\w+)\)",
                                               r'count by (\2) (\1)', variable["query"])
    return {name: re.sub(r"\$\w+", lambda found: GRAFANA_VARIABLES[found[0]], query)
            for name, query in queries.items()}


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

    def has_numbers(self, expression: str) -> bool:
        return any(each["value"][1] != "NaN" for each in self.query(expression))


@contextmanager
def scraping(ports: Sequence[int], directory: Path) -> Iterator[Prometheus]:
    """Run the example configuration, but faster, on those ports of 127.0.0.1."""
    shutil.copytree(ETC / "prometheus", directory, dirs_exist_ok=True)
    config, log = directory / "prometheus.yml", directory / "prometheus.log"
    config.write_text(config.read_text().replace("_interval: 30s", "_interval: 2s"))
    (directory / "targets.json").write_text(
        json.dumps([{"targets": [f"127.0.0.1:{port}" for port in ports]}]))
    command = [_program("prometheus"), f"--config.file={config}",
               f"--storage.tsdb.path={directory / 'data'}", "--web.listen-address=127.0.0.1:0"]
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as server:
        try:
            found = wait_for(lambda: re.search(r'"Listening on" address=(\S+)', log.read_text()))
            yield Prometheus(found[1])
        finally:
            server.kill()

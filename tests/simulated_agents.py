"""A made-up cluster for `accept`: its hosts answer the orders, behind a stand-in for ssh."""

import asyncio
import json
import os
import random
import subprocess
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tests.fleet_reports import Fleet, Json
from tests.login_node import Acceptance
from tests.loopback import BINARY, HOME, conversing, run

LINK = 400e9
QUEUE_PAIRS = 4
# A host that has a script here runs that, with the remote command as its argument.
SSH = """#!/bin/bash
host=${{*: -2:1}}
[[ ! -e {scripts}/$host ]] || exec sh "{scripts}/$host" "${{*: -1}}"
exec 3<>/dev/tcp/{home}/{port}
echo "$host" >&3
cat <&3 &
exec cat >&3
"""


class Pace(NamedTuple):
    """The seconds that a host takes for each order. A round's traffic takes as long as ordered."""

    start: float = 0
    listen: float = 0
    probe: float = 0
    open: float = 0
    connect: float = 0
    run: float = 0
    conclude: float = 0


class Cluster:
    """Leaves with as many uplinks as hosts. All is well, until a test changes the attributes."""

    def __init__(self, hosts: int, rails: int, leaf_size: int, pace: Pace = Pace()) -> None:
        self.fleet = Fleet(hosts, rails, leaf_size)
        self.names = self.fleet.names
        self.slow: dict[tuple, float] = {}  # the share of its speed that is left to a link
        self.slow_for_rdma_alone = False
        self.stumbles: set[int] = set()  # hosts whose first flows are slow
        self.leaves_at: dict[int, str] = {}  # a host goes when it gets that order
        self.versions: dict[int, str] = {}
        self.busy: dict[int, str] = {}
        self.loaded: set[int] = set()
        self._rails, self._leaf_size, self._pace = rails, leaf_size, pace
        self._version = run("--version").stdout.split()[1]
        self._random = random.Random(1)
        self._crowds: Counter[tuple] = Counter()
        self._rounds: dict[int, Json] = {}
        self._running = False

    def accept(self, scratch: Path, *flags: object, hosts: list[str] | None = None,
               out: str = "out", scripts: dict[str, str] | None = None) -> Acceptance:
        (scratch / "scripts").mkdir(exist_ok=True)
        for name, script in (scripts or {}).items():
            (scratch / "scripts" / name).write_text(script)
        (scratch / "hosts").write_text("\n".join(hosts or self.names))
        with conversing(self._be_host) as port:
            (scratch / "ssh").write_text(SSH.format(scripts=scratch / "scripts", home=HOME,
                                                    port=port))
            (scratch / "ssh").chmod(0o755)
            done = subprocess.run(
                [BINARY, "accept", "--hosts", f"@{scratch}/hosts", "--out", scratch / out,
                 *map(str, flags)], env=os.environ | {"PATH": f"{scratch}:{os.environ['PATH']}"},
                capture_output=True, text=True, timeout=900, cwd=scratch)
        return Acceptance(done.returncode, done.stdout, done.stderr, scratch / out)

    async def _be_host(self, orders: asyncio.StreamReader, out: asyncio.StreamWriter) -> None:
        def answer(message: Json) -> None:
            out.write(f"@roceguard {json.dumps(message)}\n".encode())

        host = self.names.index((await orders.readline()).decode().strip())
        out.write(b"Welcome! Scratch is purged on Mondays.\n")
        answer(dict(version=self.versions.get(host, self._version), orders=1))
        await asyncio.sleep(self._pace.start)
        answer(dict(report=self._report(host, probed=False), busy=self.busy.get(host, "")))
        while line := await orders.readline():
            if not line.strip():
                continue
            order = json.loads(line)
            if self.leaves_at.get(host) == order["order"]:
                break
            message = self._carry_out(host, order)
            await asyncio.sleep(getattr(self._pace, order["order"]))
            if order["order"] == "run" and any(self._pace):
                await asyncio.sleep(self._rounds[host]["seconds"])
            answer(message)
        out.close()

    def _carry_out(self, host: int, order: Json) -> Json:
        match order["order"]:
            case "open":
                return dict(offer=self._offer(host), refusals=[])
            case "connect":
                return self._connect(host, order)
            case "run":
                return self._run(host)
        return dict(report=self._report(host, probed=order["order"] != "listen"))

    def _report(self, host: int, probed: bool) -> Json:
        report = self.fleet.reports[host] | dict(time=time.time())
        if host in self.loaded:
            report["load"] = [dict(port=port["name"], flows=[], congestion=dict(
                pause_frames_received=900, pause_frames_sent=0, ecn_marked_packets=5000))
                for port in report["ports"]]
        return report if probed else report | dict(paths=[])

    def _offer(self, host: int) -> Json:
        return dict(host=self.names[host], boot_id=str(host), incarnation="1", clock_ms=1, ports=[
            dict(name=port["name"], rail=port["rail"], state="up", qp=dict(roce=17, control=18),
                 gids=[dict(address=f"{port['gids'][0]['address']}/16", roce_mtu=4096)], qkey=1,
                 stalls=0, speed_mbps=int(LINK / 1e6))
            for port in self.fleet.reports[host]["ports"]])

    def _connect(self, host: int, order: Json) -> Json:
        if self._running:
            self._crowds.clear()
        self._running, self._rounds[host] = False, order
        for link in order["links"]:
            if link["sends"]:
                third, fourth = map(int, link["remote"].split("/")[0].split(".")[2:])
                link["ways"] = [self._way(host, third * 250 + fourth - 1, link["port"])
                                for _ in range(QUEUE_PAIRS)]
                self._crowds.update(hop for way in link["ways"] for hop in way)
        return {}

    def _way(self, sender: int, receiver: int, rail: int) -> list[tuple]:
        """Of one queue pair, whose spine is drawn at random, as by ECMP."""
        near, far = sender // self._leaf_size, receiver // self._leaf_size
        spine = self._random.randrange(self._leaf_size)
        return [("tx", sender, rail), ("rx", receiver, rail)] + (
            [("up", near, spine, rail), ("down", far, spine, rail)] if near != far else [])

    def _run(self, host: int) -> Json:
        order, self._running = self._rounds[host], True
        tcp = order["pattern"] == "tcp"
        slow = {} if tcp and self.slow_for_rdma_alone else self.slow
        speed = LINK * (0.1 if tcp else 0.95) * (0.05 if host in self.stumbles else 1)
        self.stumbles.discard(host)
        self.loaded.add(host)
        flows = []
        for link in order["links"]:
            rates = [speed * self._random.uniform(0.97, 1)
                     * min(slow.get(hop, 1) / self._crowds[hop] for hop in way)
                     for way in link.get("ways", ())]
            if rates:
                flows.append(dict(port=link["port"], host=link["host"], bits_per_second=sum(rates),
                                  weakest=QUEUE_PAIRS * min(rates), rtt_median_seconds=2e-5,
                                  rtt_p99_seconds=9e-5))
        return dict(busy_seconds=2.0 if tcp else 0.1, flows=flows)

"""This machine as a cluster's login node: it has no RoCE port, and uses the guests' real sshd."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tests.daemon import Json
from tests.lab import Host, Lab, in_parallel, paths, wait_for
from tests.lab.debian import unpacked
from tests.lab.tools import run_tool

POLICY = "/etc/roceguard/policy.json"
QUICK = {"probes": {"check_probes": 256}, "load": {"seconds": 0.25}}
# Slower than four guests can send at once, so that the switch decides the rates and queues form.
LINK_MBPS = 24
SSHD = """
HostKey /etc/ssh/key
AuthorizedKeysFile /etc/ssh/key.pub
StrictModes no
KexAlgorithms curve25519-sha256
SetEnv PATH={path}
"""


class Acceptance(NamedTuple):
    rc: int
    stdout: str
    stderr: str
    directory: Path

    def __repr__(self) -> str:
        return f"exit {self.rc}\n{self.stderr}{self.stdout}"

    @property
    def report(self) -> Json:
        return json.loads((self.directory / "report.json").read_text())

    def hosts(self, grade: str) -> list[str]:
        return (self.directory / f"{grade}-hosts").read_text().splitlines()


def make_sound(lab: Lab, policy: Json = QUICK) -> None:
    def set_up(host: Host) -> None:
        host.write(POLICY, json.dumps(policy))
        host.run("for port in /sys/class/net/rail*; do ip -6 address flush dev ${port##*/} "
                 "scope global; done; roceguard apply")
        for rail in host.rails:
            rail.link.set_rate(LINK_MBPS)

    in_parallel(set_up, lab.hosts)


class LoginNode:
    def __init__(self, hosts: Sequence[Host], scratch: Path, policy: Json = QUICK) -> None:
        self._scratch = scratch
        self._names = ",".join(host.name for host in hosts)
        self._key = scratch / "key"
        run_tool("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self._key)
        self._sshd = unpacked("openssh-server", "libwrap0")
        ports = in_parallel(self._start_sshd, hosts)
        (scratch / "policy.json").write_text(json.dumps(policy))
        (scratch / "known").write_text(f"lab {self._key.with_suffix('.pub').read_text()}")
        (scratch / "config").write_text(
            "".join(f"Host {host.name}\nPort {port}\n" for host, port in zip(hosts, ports))
            + f"Host *\nHostName 127.0.0.1\nUser root\nIdentityFile {self._key}\n"
              f"HostKeyAlias lab\nUserKnownHostsFile {scratch / 'known'}\n")
        # ssh finds its configuration by the password file, not by $HOME.
        (scratch / "ssh").write_text(
            f'#!/bin/sh\nexec {shutil.which("ssh")} -F {scratch / "config"} "$@"\n')
        (scratch / "ssh").chmod(0o755)

    def start(self, *flags: str | Path, hosts: str = "", out: str | Path = "out",
              piped: bool = True) -> subprocess.Popen[str]:
        output = subprocess.PIPE if piped else None
        return subprocess.Popen(
            [paths.product(), "accept", "--policy", self._scratch / "policy.json",
             "--hosts", hosts or self._names, "--out", self._scratch / out, *flags],
            env=os.environ | {"PATH": f"{self._scratch}:{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL, stdout=output, stderr=output, text=True)

    def tunnel(self, host: Host, port: int) -> subprocess.Popen[bytes]:
        """Leads from that port of the guest's loopback to the same here."""
        return subprocess.Popen([self._scratch / "ssh", "-N", f"-R{port}:127.0.0.1:{port}",
                                 "-caes128-ctr", host.name], stdin=subprocess.DEVNULL)

    def accept(self, *flags: str | Path, hosts: str = "", out: str = "out") -> Acceptance:
        return self.finish(self.start(*flags, hosts=hosts, out=out), out)

    def finish(self, process: subprocess.Popen[str], out: str = "out") -> Acceptance:
        try:
            stdout, stderr = process.communicate(timeout=300)
        finally:
            process.kill()
        return Acceptance(process.returncode, stdout, stderr, self._scratch / out)

    def _start_sshd(self, host: Host) -> int:
        root = self._sshd
        host.write("/usr/sbin/sshd", (root / "usr/sbin/sshd").read_bytes(), 0o755)
        host.write("/usr/lib/libwrap.so.0", next(root.rglob("libwrap.so.0")).read_bytes())
        host.write("/etc/ssh/key", self._key.read_bytes(), 0o600)
        host.write("/etc/ssh/key.pub", self._key.with_suffix(".pub").read_bytes())
        host.write("/etc/ssh/sshd_config", SSHD.format(path=host.run("echo $PATH").stdout))
        host.run("mkdir -p /run/sshd; echo sshd:x:100:65534::/run/sshd:/bin/false >>/etc/passwd; "
                 "/usr/sbin/sshd")
        wait_for(lambda: ":22 " in host.run("ss -Hltn").stdout, what="sshd")
        return host.forward(22)

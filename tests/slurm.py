"""A cluster under Debian's Slurm, unpacked in the guests. The first is the controller too."""

import os
import re
import subprocess
from collections.abc import Sequence

from tests.lab import Host, in_parallel, wait_for
from tests.lab.debian import unpacked

PACKAGES = ("slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins", "munge", "libmunge2",
            "libhwloc15", "libnuma1")
CONFIGURATION = """
ClusterName=lab
SlurmctldHost={controller}
StateSaveLocation=/var/spool/slurmctld
SlurmctldLogFile=/tmp/slurmctld.log
SlurmdLogFile=/tmp/slurmd.log
ProctrackType=proctrack/pgid
MailProg=/bin/true
MessageTimeout=60
SchedulerParameters=nohold_on_prolog_fail
# A requeued job waits this long.
AuthInfo=cred_expire=30
NodeName={nodes}
PartitionName=all Nodes={nodes} Default=YES
"""
HOOKS = """
HealthCheckProgram={scripts}/slurm-health
HealthCheckInterval={interval}
Prolog={scripts}/slurm-prolog
Epilog={scripts}/slurm-epilog
EpilogSlurmctld={scripts}/slurm-epilog
"""


class Slurm:
    def __init__(self, hosts: Sequence[Host], scripts: str = "", health_interval: int = 0) -> None:
        self._hosts = hosts
        self._host = hosts[0]
        self._scripts = scripts
        packed = subprocess.run(["tar", "-C", unpacked(*PACKAGES), "--exclude=usr/share",
                                 "-c", "usr"], capture_output=True, check=True).stdout
        key = os.urandom(128)
        in_parallel(lambda host: self._install(host, packed, key), hosts)
        self._configure(health_interval)
        self._host.run("/usr/sbin/slurmctld || { cat /tmp/slurm*.log; false; }")
        in_parallel(lambda host: host.run(
            "ulimit -l unlimited; /usr/sbin/slurmd || { cat /tmp/slurm*.log; false; }"), hosts)
        wait_for(lambda: set(self.states()) == {"IDLE"}, 90, 1, "all nodes to be idle")

    def check_health_every(self, seconds: int) -> None:
        self._configure(seconds)
        self._host.run("scontrol reconfigure")

    def states(self) -> list[str]:
        return re.findall(r"^ *State=(\S+)", self._host.run("scontrol show node").stdout,
                          re.MULTILINE)

    def node(self, field: str) -> str:
        """Of the first node."""
        shown = self._host.run(f"scontrol show node {self._host.name}").stdout
        found = re.search(rf"^ *{field}=(.*)", shown, re.MULTILINE)
        return found[1] if found else ""

    def wait_for_state(self, state: str) -> None:
        try:
            wait_for(lambda: self.node("State").split()[0] == state, 60, 1, state)
        except TimeoutError as error:
            logs = self._host.run("tail -n 30 /tmp/slurm*.log").stdout
            raise TimeoutError(f"{error}; it is {self.node('State')}\n{logs}") from None

    @staticmethod
    def _install(host: Host, packed: bytes, key: bytes) -> None:
        host.write("/tmp/slurm.tar", packed)
        host.write("/etc/munge/munge.key", key, 0o600)
        # Nothing here uses cgroups, but slurmd does not start with its plugin for version 2.
        host.write("/etc/slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n")
        host.run("""set -e
            tar -C / -xf /tmp/slurm.tar; rm /tmp/slurm.tar
            for program in /usr/sbin/slurm*-wlm; do ln -sf $program ${program%-wlm}; done
            mkdir -p /run/munge /var/lib/munge /var/log/munge /var/spool/slurmctld /var/spool/slurmd
            munged --force""")

    def _configure(self, interval: int) -> None:
        text = CONFIGURATION + (HOOKS if self._scripts else "")
        for host in self._hosts:
            host.write("/etc/slurm/slurm.conf", text.format(
                controller=self._host.name, nodes=",".join(each.name for each in self._hosts),
                scripts=self._scripts, interval=interval))

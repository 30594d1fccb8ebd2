"""Kubernetes, with its control plane on this machine's loopback and lab guests as its nodes."""

import json
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.daemon import Json
from tests.kubernetes.image import build_image, build_pause_image
from tests.lab import Host, Lab, LabError, in_parallel, paths, wait_for
from tests.lab.conda import conda
from tests.lab.debian import unpacked
from tests.lab.tools import run_tool
from tests.login_node import LoginNode
from tests.loopback import HOME, free_port

STAGED = "/lab/build/kubernetes"
# The guests' root is an initramfs, which cannot be pivoted.
CONTAINERD = """version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {NoPivotRoot = true}
"""
KUBELET = dict(
    apiVersion="kubelet.config.k8s.io/v1beta1", kind="KubeletConfiguration", syncFrequency="10s",
    authentication=dict(webhook=dict(enabled=False)), authorization=dict(mode="AlwaysAllow"),
    clusterDomain="cluster.local", resolvConf="", localStorageCapacityIsolation=False,
    makeIPTablesUtilChains=False, evictionHard={"memory.available": "1Mi"},
    imageGCHighThresholdPercent=100, runtimeRequestTimeout="10m", enableServer=False)


def _programs() -> Path:
    return conda("kubernetes", "kubernetes-server", "kubernetes-node", "kubernetes-client", "etcd",
                 "coredns") / "bin"


def _stage() -> None:
    """What the guests need goes beside the product, which they see."""
    directory = paths.product().parent / "kubernetes"
    shutil.rmtree(directory, ignore_errors=True)
    shutil.copytree(unpacked("containerd", "runc") / "usr/bin", directory, symlinks=False,
                    ignore_dangling_symlinks=True)
    for program in (unpacked("containerd", "runc") / "usr/sbin/runc", _programs() / "kubelet",
                    _programs() / "coredns"):
        shutil.copy(program, directory)
    shutil.copy(build_image(), directory / "roceguard.tar")
    build_pause_image(directory / "pause.tar")


class Cluster:
    def __init__(self, lab: Lab, scratch: Path, cleanup: ExitStack) -> None:
        self.lab = lab
        self.kubeconfig = scratch / "kubeconfig"
        self._scratch, self._cleanup, self._port = scratch, cleanup, free_port()
        self._start_control_plane()
        login_node = LoginNode(lab.hosts, scratch)
        for host in lab.hosts:
            self._keep(login_node.tunnel(host, self._port))
        in_parallel(self._join, lab.hosts)

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        return run_tool(_programs() / "kubectl", f"--kubeconfig={self.kubeconfig}",
                        f"--cache-dir={self._scratch}", *arguments, stdin=stdin)

    def pods(self, *selection: str) -> list[Json]:
        return sorted(json.loads(self.kubectl("get", "pods", "-ojson", *selection))["items"],
                      key=lambda pod: pod["spec"].get("nodeName", ""))

    def run_in(self, pod: Json, command: str) -> str:
        """Whatever it exits with. The API server has no way to the kubelets, so not by kubectl."""
        (host,) = [each for each in self.lab.hosts if each.name == pod["spec"]["nodeName"]]
        container = pod["status"]["containerStatuses"][0]["containerID"].split("//")[1]
        return host.run(f"{STAGED}/runc --root /run/containerd/runc/k8s.io exec {container} "
                        f"{command}", check=False, timeout=120).stdout

    def logs(self) -> str:
        return self.kubectl("get", "pods,events", "-A", "-owide") + "".join(
            each.stdout for each in self.lab.run_all(
                "tail -n 25 /tmp/*.log /var/log/pods/*/*/*.log", check=False))

    def _keep(self, process: subprocess.Popen[bytes]) -> None:
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)

    def _start(self, program: str, *flags: str) -> None:
        with (self._scratch / f"{program}.log").open("w") as log:
            self._keep(subprocess.Popen([_programs() / program, *flags], stdout=log, stderr=log,
                                        cwd=self._scratch))

    def _answers(self, *arguments: str) -> str:
        try:
            return self.kubectl(*arguments)
        except LabError:
            return ""

    def _start_control_plane(self) -> None:
        token, etcd = secrets.token_hex(), f"http://{HOME}:{free_port()}"
        (self._scratch / "tokens").write_text(f"{token},admin,1,system:masters\n")
        run_tool("openssl", "genrsa", "-out", self._scratch / "signing.key")
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "clusters": [dict(name="lab", cluster={"server": f"https://{HOME}:{self._port}",
                                                   "insecure-skip-tls-verify": True})],
            "users": [dict(name="lab", user=dict(token=token))],
            "contexts": [dict(name="lab", context=dict(cluster="lab", user="lab"))]}))
        self._start("etcd", f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}",
                    f"--listen-peer-urls=http://{HOME}:{free_port()}")
        self._start("kube-apiserver", f"--etcd-servers={etcd}", f"--bind-address={HOME}",
                    f"--secure-port={self._port}", "--advertise-address=192.0.2.1", "--cert-dir=.",
                    "--endpoint-reconciler-type=none", "--token-auth-file=tokens",
                    "--allow-privileged", "--service-cluster-ip-range=198.51.100.0/24",
                    "--service-account-key-file=signing.key", "--service-account-issuer=lab",
                    "--service-account-signing-key-file=signing.key")
        wait_for(lambda: self._answers("get", "--raw=/readyz"), 120, 1, "the API server")
        flags = ("--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false")
        self._start("kube-controller-manager", *flags, "--node-monitor-grace-period=10m")
        self._start("kube-scheduler", *flags)

    def _join(self, host: Host) -> None:
        def start(name: str, command: str) -> None:
            host.start(f"PATH={STAGED}:$PATH; exec {command} >/tmp/{name}.log 2>&1")

        host.write("/etc/containerd/config.toml", CONTAINERD)
        host.write("/etc/kubeconfig", self.kubeconfig.read_text())
        host.write("/etc/kubelet.json", json.dumps(KUBELET | dict(clusterDNS=[host.mgmt_ip])))
        # A node is ready only with some network for pods, though all ours use the host's.
        host.write("/etc/cni/net.d/lab.conf",
                   json.dumps(dict(cniVersion="0.4.0", name="lab", type="loopback")))
        host.write("/etc/Corefile", ".:53 {\nerrors\nkubernetes cluster.local {\n"
                                    "kubeconfig /etc/kubeconfig lab\n}\n}\n")
        host.run("""set -e; mount -t cgroup2 none /sys/fs/cgroup; mkdir -p /var/lib /var/log
            mount -t tmpfs -o size=2g none /var/lib; mount --make-rshared /var/lib""")
        start("containerd", "containerd")
        start("coredns", "coredns -conf /etc/Corefile")
        host.run(f"""set -e; until [ -e /run/containerd/containerd.sock ]; do sleep 1; done
            for image in pause roceguard; do
                {STAGED}/ctr -n k8s.io image import {STAGED}/$image.tar
            done""", timeout=900)
        start("kubelet", f"kubelet --config /etc/kubelet.json --kubeconfig /etc/kubeconfig "
                         f"--node-ip {host.mgmt_ip} --housekeeping-interval 5m")
        wait_for(lambda: " Ready " in self._answers("get", "node", host.name), 240, 3, host.name)
        start("plugin", "/usr/bin/python3 /lab/tests/kubernetes/device_plugin.py")


@contextmanager
def kubernetes(scratch: Path) -> Iterator[Cluster]:
    _stage()
    with Lab(hosts=2, rails=1, memory_mb=3072) as lab, ExitStack() as cleanup:
        try:
            yield Cluster(lab, scratch, cleanup)
        except TimeoutError as error:
            logs = lab.hosts[0].run("tail -n 30 /tmp/*.log", check=False).stdout
            raise TimeoutError(f"{error}\n{logs}") from None

"""The chart's pods under a real kubelet and containerd. The tests upgrade one release."""

import json
import re
from pathlib import Path

import pytest
import yaml

from tests.certificates import Authority
from tests.helm import helm
from tests.kubernetes.cluster import kubernetes
from tests.kubernetes.image import NAME
from tests.lab import LabError, faults, in_parallel, wait_for
from tests.prometheus import ETC

DAEMONS = ("-nroce", "-lapp.kubernetes.io/component=daemon")
PROBING = dict(rdmaResources=["rdma/shared"])


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with kubernetes(tmp_path_factory.mktemp("kubernetes")) as cluster:
        # Set up by somebody else: nothing of roceguard's is on the hosts.
        in_parallel(lambda rail: rail.make_lossless(), cluster.lab.rail(0))
        yield cluster


@pytest.fixture
def cluster(running, request):
    failed_before = request.session.testsfailed
    yield running
    if request.session.testsfailed > failed_before:
        print(running.logs())


def install(cluster, **values):
    helm("upgrade", "--install", f"--kubeconfig={cluster.kubeconfig}", "--namespace=roce",
         "--create-namespace", "roceguard", image={"repository": NAME}, **values)
    cluster.kubectl("rollout", "status", "-nroce", "daemonset/roceguard", "--timeout=300s")
    return cluster.pods(*DAEMONS)


def metrics(host, port=14791, scheme="http"):
    return host.run(f"curl -sk {scheme}://127.0.0.1:{port}/metrics", check=False).stdout


def wait_for_series(host, pattern, **where):
    wait_for(lambda: re.search(pattern, metrics(host, **where), re.MULTILINE), 180, 1, pattern)


def start_job(cluster, name, traffic_class):
    """The shipped example, whose job holds a queue pair with the guest's own perftest."""
    job = yaml.safe_load((ETC / "kubernetes/job.yaml").read_text())
    pod = job["spec"]["template"]["spec"]
    job["metadata"]["name"], pod["nodeName"] = name, "host0"
    (gate,), (work,) = pod["initContainers"], pod["containers"]
    gate["image"] = work["image"] = f"{NAME}:0.1.0"
    gate["resources"]["limits"] = {"rdma/shared": 1}
    gate["env"][0]["value"] = str(traffic_class)
    work["command"] = ["/usr/bin/ibv_rc_pingpong"]
    work["volumeMounts"] = [dict(name="usr", mountPath="/usr", readOnly=True)]
    pod["volumes"] = [dict(name="usr", hostPath=dict(path="/usr"))]
    cluster.kubectl("create", "-f-", stdin=json.dumps(job))


def job_pod(cluster, name, *phases):
    return wait_for(lambda: [pod for pod in cluster.pods(f"-ljob-name={name}")
                             if pod["status"]["phase"] in phases], 180, 2, f"{name} {phases}")[0]


def test_with_default_values_it_sees_a_storm_and_says_why_it_cannot_probe(cluster):
    sender, source = cluster.lab.rail(0)
    pod, _ = install(cluster)
    assert "CapEff:\t00000000010870e0" in cluster.run_in(pod, "cat /proc/self/status")
    check = cluster.run_in(pod, "roceguard check")
    assert "device plugin" in check and "(0 fail, 0 warn" in check, check
    assert "2 of 2 hosts" in cluster.run_in(pod, "roceguard fabric --hosts dns+roceguard.roce.svc")
    with faults.storm(source, [sender]):
        wait_for_series(source.host, r'^roceguard_finding\{.*id="pfc.storm.source"')
    assert re.search(r"libibverbs.so.1 => /usr/local/",
                     cluster.run_in(pod, "ldd /usr/sbin/roceguard"))
    assert "libionic" in cluster.run_in(pod, "ls /usr/local/lib/libibverbs")


def test_with_a_device_plugin_the_pods_probe_each_other(cluster):
    for pod in install(cluster, **PROBING):
        assert not pod["spec"]["containers"][0]["securityContext"]["privileged"]
    for host in cluster.lab.hosts:
        wait_for_series(host, r'^roceguard_probes_sent_total\{.*\} [1-9]\d\d')
        wait_for_series(host, r"^roceguard_ready 1")


def test_a_job_waits_for_its_rails_and_is_then_named_in_top(cluster):
    rail = cluster.lab.rail(0)[0]
    start_job(cluster, "lossy", traffic_class=0)
    (gate,) = job_pod(cluster, "lossy", "Failed")["status"]["initContainerStatuses"]
    assert "NCCL_IB_TC" in gate["state"]["terminated"]["message"]

    rail.set_carrier(False)
    start_job(cluster, "sound", traffic_class=106)
    wait_for(lambda: rail.host.run("grep link.state /var/log/pods/*sound*/wait*/*", False).stdout,
             180, 2, "the init container to wait")
    job_pod(cluster, "sound", "Pending")
    rail.set_carrier(True)
    uid = job_pod(cluster, "sound", "Running")["metadata"]["uid"]

    daemon = cluster.pods(*DAEMONS)[0]
    (job,) = wait_for(lambda: json.loads(cluster.run_in(daemon, "roceguard top --once --json"))[
        "jobs"], 60, 2, "the job in top")
    assert (job["pod"], job["command"], job["ports"]) == (uid, "ibv_rc_pingpong", ["rail0"])
    cluster.kubectl("delete", "jobs", "--all", "--cascade=foreground")


def test_a_changed_configmap_is_taken_up_without_a_restart(cluster):
    def containers(pods):
        return [pod["status"]["containerStatuses"][0]["containerID"] for pod in pods]

    before = containers(cluster.pods(*DAEMONS))
    install(cluster, policy={"mtu": 9000}, **PROBING)
    wait_for_series(cluster.lab.hosts[0], r'^roceguard_finding\{.*id="link.mtu"')
    assert containers(cluster.pods(*DAEMONS)) == before
    assert cluster.lab.hosts[0].read("/sys/class/net/rail0/mtu") != "9000\n"


def test_enforcing_writes_the_policy_and_the_service_names_a_storm_over_tls(cluster, tmp_path):
    sender, source = cluster.lab.rail(0)
    tls = Authority(tmp_path / "ca").issue("pods", "DNS:roceguard")
    cluster.kubectl("create", "secret", "generic", "-nroce", "tls", *(
        f"--from-file={key}={Path(tls[part])}" for key, part in
        (("tls.crt", "cert_file"), ("tls.key", "key_file"), ("ca.crt", "ca_file"))))
    with pytest.raises(LabError, match="in place of the release's policy"):
        install(cluster, mode="enforce")
    install(cluster, mode="enforce", policy={"mtu": 9000}, tlsSecret="tls",
            fabric={"enabled": True})
    # The guests have no network for pods.
    cluster.kubectl("patch", "-nroce", "deployment/roceguard-fabric", "-p", json.dumps(dict(
        spec=dict(template=dict(spec=dict(hostNetwork=True, nodeName="host0",
                                          dnsPolicy="ClusterFirstWithHostNet"))))))
    for host in cluster.lab.hosts:
        wait_for(lambda: host.read("/sys/class/net/rail0/mtu") == "9000\n", 120, 1, "the MTU")
    service = dict(port=14793, scheme="https")
    wait_for_series(sender.host, r'^roceguard_fabric_hosts\{state="reported"\} 2', **service)
    with faults.storm(source, [sender]):
        wait_for_series(sender.host, rf'^roceguard_fabric_cause\{{id="fabric.storm",'
                                     rf'host="{source.host.mgmt_ip}"', **service)

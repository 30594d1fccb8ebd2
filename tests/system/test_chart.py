"""What the Helm chart renders, and what its pods rely on. tests/kubernetes runs the real pods."""

import json
import re
import shutil

import pytest

from tests.helm import CHART, helm, rendered
from tests.lab import LabError, wait_for
from tests.loopback import loopback_daemon, run
from tests.prometheus import ETC, promtool

needs_helm = pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba brings Helm")
ON = {"enabled": True}
OPERATORS = ("--api-versions=sriovnetwork.openshift.io/v1",
             "--api-versions=configuration.net.nvidia.com/v1alpha1")


def container(objects):
    return objects["DaemonSet roceguard"]["spec"]["template"]["spec"]["containers"][0]


def policy_of(objects):
    return json.loads(objects["ConfigMap roceguard-enforce"]["data"]["policy.json"])


@needs_helm
def test_by_default_it_observes_unprivileged_and_imposes_no_policy():
    helm("lint", "--strict")
    objects = rendered(*OPERATORS)
    rights = container(objects)["securityContext"]
    assert not rights["privileged"] and rights["capabilities"]["drop"] == ["ALL"]
    template = (CHART / "templates/daemonset.yaml").read_text()
    assert re.findall(r"- ([A-Z_]+) # \w", template) == rights["capabilities"]["add"]
    assert "data" not in objects["ConfigMap roceguard"]
    assert "--peers=dns+roceguard.roce.svc:14791" in container(objects)["args"]
    assert objects["Service roceguard"]["spec"]["clusterIP"] == "None"
    assert set(objects) - set(rendered("--namespace=kube-system")) == {"ResourceQuota roceguard"}


@needs_helm
def test_enforcing_is_one_value_and_leaves_the_operators_their_settings(tmp_path):
    assert policy_of(rendered(mode="enforce")) == {"mode": "enforce"}
    assert "ConfigMap roceguard" not in rendered(mode="enforce"), "observing pods follow that one"
    given = dict(mode="enforce", policy={"mtu": 9000, "overrides": [{"match": "a", "mtu": 1500}]})
    assert policy_of(rendered(OPERATORS[0], **given)) == {
        "mode": "enforce", "mtu": "ignore", "overrides": [{"match": "a"}]}
    ours = rendered(*OPERATORS, leaveToOperators={"sriov": False}, **given)
    assert policy_of(ours)["mtu"] == 9000
    both = policy_of(rendered(*OPERATORS, **given))
    assert both["pfc"] == both["tos"] == both["ecn"] == "ignore"
    (tmp_path / "policy").write_text(json.dumps(both))
    assert run("plan", "--policy", tmp_path / "policy").returncode == 0


@needs_helm
def test_a_new_policy_changes_no_daemons_pod():
    before, after = rendered(), rendered(policy={"mtu": 9000})
    assert before["DaemonSet roceguard"] == after["DaemonSet roceguard"]


@needs_helm
@pytest.mark.parametrize("values, words", [
    (dict(mode="enforcing"), "mode"), (dict(enforce=True), "enforce"),
    (dict(policy={"mode": "enforce"}), "the chart's value mode"),
    (dict(tlsSecret="tls"), "needs a policy")])
def test_values_that_would_mislead_are_refused(values, words):
    with pytest.raises(LabError, match=f"(?s)failed:.*{words}"):
        rendered(**values)


@needs_helm
def test_it_offers_the_shipped_rules_and_dashboard(tmp_path):
    objects = rendered(podMonitor=ON, prometheusRule=ON, dashboard=ON, fabric=ON, tlsSecret="tls",
                       policy={"mtu": 4200}, rdmaResources=["rdma/a"])
    (tmp_path / "rules").write_text(json.dumps(objects["PrometheusRule roceguard"]["spec"]))
    promtool("check", "rules", tmp_path / "rules")
    assert "RoceFabricStorm" in (tmp_path / "rules").read_text()
    assert json.loads(objects["ConfigMap roceguard-dashboard"]["data"]["roceguard.json"]) == (
        json.loads((ETC / "grafana/roceguard.json").read_text()))
    assert objects["PodMonitor roceguard"]["spec"]["podMetricsEndpoints"][0]["scheme"] == "https"
    assert container(objects)["resources"]["limits"] == {"memory": "256Mi", "rdma/a": 1}


def test_follow_takes_up_a_swapped_file_and_keeps_the_old_policy_for_a_bad_one(tmp_path):
    def swap(name, text):
        """As the kubelet renews a ConfigMap."""
        (tmp_path / name).write_text(text)
        (tmp_path / "new").symlink_to(name)
        (tmp_path / "new").rename(tmp_path / "policy")

    def digest():
        return re.search(r'policy_info{.*digest="(\w+)"', daemon.get("/metrics")[1])[1]

    swap("first", "{}")
    with loopback_daemon(tmp_path / "log", "--follow", "--policy", tmp_path / "policy") as daemon:
        first = digest()
        swap("second", '{"mtu": 9000}')
        second = wait_for(lambda: digest() != first and digest())
        swap("third", '{"mtu": ')
        wait_for(lambda: "roceguard_policy_reload_failed 1" in daemon.get("/metrics")[1])
        assert digest() == second


def test_only_this_hosts_own_fault_sets_the_nodes_condition(lab):
    def verdict(*flags):
        (rule,) = json.loads((ETC / "kubernetes/node-problem-detector.json").read_text())["rules"]
        result = host.run(" ".join(["roceguard", *rule["args"], *flags]), check=False)
        assert len(result.stdout.splitlines()) == 1, result
        return result.rc, result.stdout.split(":")[0].strip()

    host = lab.hosts[0]
    assert verdict() == (2, "unknown")
    lab.run_all("roceguard apply")
    assert verdict() == (0, "ready")
    lab.rail(0)[1].link.blackhole()
    with lab.hosts[1].start("roceguard daemon"):
        assert verdict("--peers host0,host1") == (0, "not-ready, but this host is not at fault")
    host.run("ip link set rail0 mtu 1500")
    assert verdict() == (1, "not-ready")


def test_the_init_container_waits_for_the_rails_and_judges_the_jobs_variables(lab):
    host = lab.hosts[0]
    host.write("/tmp/wait", (ETC / "kubernetes/wait-for-rails").read_text(), 0o755)
    host.run("roceguard apply; ip link set rail1 mtu 1500")
    with host.start("NCCL_IB_TC=106 /tmp/wait") as waiting:
        waiting.wait_for_output("link.mtu")
        host.run("ip link set rail1 mtu 4200")
        assert waiting.running and waiting.wait().rc == 0
    wrong = host.run("NCCL_IB_TC=0 /tmp/wait", check=False)
    assert wrong.rc == 1 and "NCCL_IB_TC" in wrong.stdout

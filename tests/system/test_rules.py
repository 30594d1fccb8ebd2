"""The shipped Prometheus rules, under `promtool test rules`. These need no lab."""

import json
import re
from pathlib import Path

import pytest

from tests.prometheus import ETC, amtool, dashboard_queries, promtool, uninhibited

CASES = sorted((Path(__file__).resolve().parents[1] / "rules").glob("*.yml"))


def test_the_example_configuration_loads():
    promtool("check", "config", "--lint-fatal", ETC / "prometheus/prometheus.yml")


@pytest.mark.parametrize("cases", CASES, ids=lambda path: path.stem)
def test_rules(cases):
    promtool("test", "rules", cases)


@pytest.mark.parametrize("failing, pages", [
    ({"link.mtu": 3}, 0),
    ({"link.mtu": 4}, 1),
    ({"link.errors": 1, "path.loss": 16}, 0),
    ({"link.errors": 1, "path.loss": 17}, 1),
])
def test_bounds_that_take_many_hosts(failing, pages, tmp_path):
    series = [f'roceguard_ready{{job="roceguard",instance="h{host}"}}' for host in range(31)]
    for finding, count in failing.items():
        blame = "host" if finding.startswith("link.") else "fabric"
        series += [f'roceguard_finding{{job="roceguard",instance="h{host}",port="rail0",'
                   f'id="{finding}",status="fail",blame="{blame}"}}' for host in range(count)]
    (tmp_path / "case.yml").write_text(json.dumps({
        "rule_files": [str(ETC / "prometheus" / name) for name in ("recording.yml", "alerts.yml")],
        "tests": [{
            "interval": "1m",
            "input_series": [{"series": each, "values": "1x20"} for each in series],
            "promql_expr_test": [{
                "expr": 'count(ALERTS{alertstate="firing",severity="page"}) or vector(0)',
                "eval_time": "15m", "exp_samples": [{"value": pages}]}]}]}))
    promtool("test", "rules", tmp_path / "case.yml")


def test_a_page_with_the_cause_silences_the_hosts_pages_for_it_and_no_others(tmp_path):
    config = ETC / "alertmanager/alertmanager.yml"
    amtool("check-config", config)
    amtool("config", "routes", "test", f"--config.file={config}", "--verify.receivers=pager",
           "severity=page")
    kept = ["RoceFabricStorm job=storm instance=gpu7 port=rail1 switch=leaf3",
            "RoceStormSource job=storm instance=gpu8 port=rail1", "RoceFabricDeadlock job=ring",
            "RoceSwitchFailing job=spine", "RoceFabricStuck job=spine",
            "RocePathsFailing job=other", "RocePathsFailing job=storm"]
    silenced = ["RoceStormSource job=storm instance=gpu7 port=rail1", "RoceFabricStuck job=storm",
                "RoceFabricStuck job=ring", "RocePathsFailing job=spine"]
    assert uninhibited(config, kept + silenced, tmp_path) == set(kept)


def rule_names(kind):
    rules = "".join(path.read_text() for path in (ETC / "prometheus").glob("*.yml"))
    return set(re.findall(rf"- {kind}: (\S+)", rules))


def test_every_alert_fires_in_a_case_and_is_documented():
    cases = "".join(path.read_text() for path in CASES)
    page = (ETC.parent / "docs/guides/monitoring.md").read_text()
    assert rule_names("alert") == set(re.findall(r"alertname: (\w+)", cases))
    assert rule_names("alert") == set(re.findall(r"^\| `(Roce\w+)`", page, re.MULTILINE))


def test_every_alert_links_to_its_own_section_of_the_runbook():
    rules = "".join((ETC / "prometheus" / name).read_text()
                    for name in ("alerts.yml", "service.yml"))
    links = re.findall(r"- alert: (\w+).*?/runbook.md#(\w+)", rules, re.DOTALL)
    sections = re.findall(r"^## (\w+)$", (ETC.parent / "docs/runbook.md").read_text(), re.MULTILINE)
    assert links == [(name, name.lower()) for name in sections]
    assert set(sections) == rule_names("alert")


def test_the_dashboard_reads_only_rules_that_exist():
    used = set(re.findall(r"\w+:roceguard_\w+:\w+", " ".join(dashboard_queries().values())))
    assert used and used <= rule_names("record")


def test_every_metric_that_is_used_or_mapped_is_in_the_reference():
    reference = (ETC.parent / "docs/reference/metrics.md").read_text()
    known = set(re.findall(r"^\| `(roceguard_\w+)` \| (?:gauge|counter|histogram)", reference,
                           re.MULTILINE))
    for path in (*ETC.glob("prometheus/*"), *ETC.glob("grafana/*"), *CASES,
                 ETC.parent / "docs/reference/metrics.md",
                 ETC.parent / "docs/guides/monitoring.md"):
        used = re.findall(r"(?<![:\w])roceguard_\w+", path.read_text())
        assert {name.removesuffix("_bucket") for name in used} <= known, path

# The causes that `fabric --serve` exports.
rule_files:
  - ../../etc/prometheus/service.yml
evaluation_interval: 30s

tests:
  - name: a storm that one scrape saw pages as its source, for longer than the source's own page
    interval: 30s
    input_series:
      - series: roceguard_fabric_cause_victims{job="roceguard",instance="head:14793",id="fabric.storm",status="fail",host="gpu7",port="rail1",switch="leaf3",target="gpu7:14791"}
        values: _ _ 99 stale
    alert_rule_test:
      - alertname: RoceFabricStorm
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: page, job: roceguard, instance: "gpu7:14791", port: rail1, switch: leaf3 }
            exp_annotations:
              summary: gpu7:14791 rail1, on leaf3, sent a PFC storm that reached 99 other port(s)
              action: roceguard incidents 'gpu7:14791'
              runbook_url: file:///usr/share/doc/roceguard/docs/runbook.md#rocefabricstorm
      - alertname: RoceFabricStorm
        eval_time: 9m

  - name: a deadlock and a switch page once they last; a guess, a warning and a blip do not
    interval: 30s
    input_series:
      - series: roceguard_fabric_ready{job="roceguard",instance="head:14793"}
        values: 0x20
      - series: roceguard_fabric_updated_timestamp_seconds{job="roceguard",instance="head:14793"}
        values: 0+30x20
      - series: roceguard_fabric_cause_victims{job="roceguard",instance="head:14793",id="fabric.deadlock",status="fail"}
        values: 64x20
      - series: roceguard_fabric_cause_victims{job="other",instance="head:14794",id="fabric.deadlock",status="unknown"}
        values: 64x20
      - series: roceguard_fabric_cause_victims{job="roceguard",instance="head:14793",id="fabric.switch",status="fail",switch="spine2"}
        values: 30x20
      - series: roceguard_fabric_cause_victims{job="roceguard",instance="head:14793",id="fabric.switch",status="warn",switch="leaf1"}
        values: 30x20
      - series: roceguard_fabric_cause_victims{job="roceguard",instance="head:14793",id="fabric.switch",status="fail",switch="leaf2"}
        values: 30x4 stale
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertstate="firing"}[10m]))
        eval_time: 10m
        exp_samples: [{ value: 2 }]
    alert_rule_test:
      - alertname: RoceFabricDeadlock
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: page, job: roceguard }
            exp_annotations:
              summary: A PFC deadlock holds 64 ports
              action: ssh head journalctl -u roceguard-fabric -n 20
              runbook_url: file:///usr/share/doc/roceguard/docs/runbook.md#rocefabricdeadlock
      - alertname: RoceSwitchFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: page, job: roceguard, switch: spine2 }
            exp_annotations:
              summary: spine2 is at fault, which 30 ports feel
              action: ssh head journalctl -u roceguard-fabric -n 20
              runbook_url: file:///usr/share/doc/roceguard/docs/runbook.md#roceswitchfailing

  - name: a service that stands still is a ticket
    interval: 30s
    input_series:
      - series: roceguard_fabric_ready{job="roceguard",instance="head:14793"}
        values: 1x20
      - series: roceguard_fabric_updated_timestamp_seconds{job="roceguard",instance="head:14793"}
        values: 0x20
    alert_rule_test:
      - alertname: RoceguardFabricStale
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: ticket, job: roceguard, instance: "head:14793" }
            exp_annotations:
              summary: The fabric service on head:14793 has stopped asking the hosts
              action: ssh head journalctl -u roceguard-fabric -n 20
              runbook_url: file:///usr/share/doc/roceguard/docs/runbook.md#roceguardfabricstale

# What must never alert, and the recorded rates.
# Counting ALERTS over the whole of a case shows that nothing else ever fired.
rule_files:
  - ../../etc/prometheus/recording.yml
  - ../../etc/prometheus/alerts.yml
evaluation_interval: 30s
group_eval_order: [roceguard-findings, roceguard-rates, roceguard-pages, roceguard-tickets]

tests:
  - name: heavy incast, with ECN marks, CNPs, pause and their warnings
    interval: 30s
    input_series:
      - series: roceguard_ready{job="roceguard",instance="a"}
        values: 1x130
      - series: roceguard_ecn_marked_packets_total{job="roceguard",instance="a",port="rail0"}
        values: 0+30000000x130
      - series: roceguard_cnp_packets_total{job="roceguard",instance="a",port="rail0",direction="rx"}
        values: 0+3000000x130
      - series: roceguard_pfc_pause_frames_total{job="roceguard",instance="a",port="rail0",priority="3",direction="rx"}
        values: 0+30000x130
      - series: roceguard_pfc_pause_seconds_total{job="roceguard",instance="a",port="rail0",priority="3",direction="rx"}
        values: 0+15x130
      - series: roceguard_pfc_pause_seconds_total{job="roceguard",instance="a",port="rail0",priority="4",direction="rx"}
        values: 0+3x130
      - series: roceguard_finding{job="roceguard",instance="a",port="rail0",id="pfc.pressure",status="warn",blame="fabric"}
        values: 1x130
      - series: roceguard_finding{job="roceguard",instance="b",port="rail0",id="pfc.hol",status="warn",blame="fabric"}
        values: 1x130
      - series: roceguard_finding{job="roceguard",instance="c",port="rail0",id="drop.retransmit",status="warn",blame="fabric"}
        values: 1x130
      - series: roceguard_findings_raised_total{job="roceguard",instance="b",port="rail0",id="pfc.hol"}
        values: 0+1x130
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertstate="firing"}[1h])) or vector(0)
        eval_time: 1h
        exp_samples: [{ value: 0 }]
      - expr: round(job_signal:roceguard_congestion:rate2m)
        eval_time: 1h
        exp_samples:
          - { labels: '{job="roceguard",signal="ECN marks"}', value: 1000000 }
          - { labels: '{job="roceguard",signal="CNPs acted on"}', value: 100000 }
          - { labels: '{job="roceguard",signal="PFC frames received"}', value: 1000 }
      - expr: sum(instance_port:roceguard_pfc_pause:ratio_rate2m)
        eval_time: 1h
        exp_samples:
          - { labels: '{}', value: 0.5 }

  - name: waived findings, on many hosts
    interval: 30s
    input_series:
      - series: roceguard_ready{job="roceguard",instance="a"}
        values: 1x130
      - series: roceguard_finding_waived{job="roceguard",instance="a",port="rail0",id="pfc.storm.source",status="fail",blame="host"}
        values: 1x130
      - series: roceguard_finding_waived{job="roceguard",instance="a",port="rail0",id="link.mtu",status="fail",blame="host"}
        values: 1x130
      - series: roceguard_finding_waived{job="roceguard",instance="b",port="rail0",id="link.mtu",status="fail",blame="host"}
        values: 1x130
      - series: roceguard_finding_waived{job="roceguard",instance="c",port="rail0",id="link.mtu",status="fail",blame="host"}
        values: 1x130
      - series: roceguard_finding_waived{job="roceguard",instance="a",port="rail0",id="path.loss",status="fail",blame="fabric"}
        values: 1x130
      - series: roceguard_finding_waived{job="roceguard",instance="b",port="rail0",id="path.loss",status="fail",blame="fabric"}
        values: 1x130
      - series: roceguard_finding_waived{job="roceguard",instance="a",port="rail0",id="pfc.stall",status="fail",blame="fabric"}
        values: 1x130
      - series: roceguard_finding_waived{job="roceguard",instance="b",port="rail0",id="pfc.stall",status="fail",blame="fabric"}
        values: 1x130
      - series: roceguard_findings_raised_total{job="roceguard",instance="a",port="rail0",id="pfc.storm.source"}
        values: 0x130
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertstate="firing"}[1h])) or vector(0)
        eval_time: 1h
        exp_samples: [{ value: 0 }]

  - name: a switch that announces no DCBX
    interval: 30s
    input_series:
      - series: roceguard_ready{job="roceguard",instance="a"}
        values: 1x130
      - series: roceguard_finding{job="roceguard",instance="a",port="rail0",id="switch.pfc",status="unknown",blame="fabric"}
        values: 1x130
      - series: roceguard_finding{job="roceguard",instance="b",port="rail0",id="switch.pfc",status="unknown",blame="fabric"}
        values: 1x130
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertstate="firing"}[1h])) or vector(0)
        eval_time: 1h
        exp_samples: [{ value: 0 }]

  - name: a port that sent no probe has neither a loss ratio nor a round trip
    interval: 30s
    input_series:
      - series: roceguard_ready{job="roceguard",instance="a"}
        values: 1x130
      - series: roceguard_probes_sent_total{job="roceguard",instance="a",port="rail0",class="roce"}
        values: 0+480x20
      - series: roceguard_probes_lost_total{job="roceguard",instance="a",port="rail0",class="roce"}
        values: 0+120x20
      - series: roceguard_probes_sent_total{job="roceguard",instance="b",port="rail0",class="roce"}
        values: 5x20
      - series: roceguard_probes_lost_total{job="roceguard",instance="b",port="rail0",class="roce"}
        values: 0x20
      - series: roceguard_probe_rtt_seconds_bucket{job="roceguard",instance="a",port="rail0",class="roce",le="1"}
        values: 0+360x20
      - series: roceguard_probe_rtt_seconds_bucket{job="roceguard",instance="a",port="rail0",class="roce",le="+Inf"}
        values: 0+360x20
      - series: roceguard_probe_rtt_seconds_bucket{job="roceguard",instance="b",port="rail0",class="roce",le="1"}
        values: 5x20
      - series: roceguard_probe_rtt_seconds_bucket{job="roceguard",instance="b",port="rail0",class="roce",le="+Inf"}
        values: 5x20
    promql_expr_test:
      - expr: sum by (instance) (instance_port:roceguard_probes_lost:ratio_rate5m)
        eval_time: 10m
        exp_samples:
          - { labels: '{instance="a"}', value: 0.25 }
      - expr: sum by (instance) (round(100 * instance_port:roceguard_probe_rtt_seconds:p99_5m))
        eval_time: 10m
        exp_samples:
          - { labels: '{instance="a"}', value: 99 }

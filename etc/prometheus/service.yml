# Pages that name a cause, from `roceguard fabric --serve`. With etc/alertmanager/alertmanager.yml
# each replaces the hosts' own page for that fault, and outlasts it. Needs Prometheus 2.42.
groups:
  - name: roceguard-causes
    rules:
      # Its instance is the source's, as in RoceStormSource.
      - alert: RoceFabricStorm
        expr: |
          max by (job, instance, port, switch) (label_replace(
            max_over_time(roceguard_fabric_cause_victims{id="fabric.storm", status="fail"}[7m]),
            "instance", "$1", "target", "(.+)"))
        labels: { severity: page }
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.port }}{{ with $labels.switch }}, on {{ . }},{{ end }}
            sent a PFC storm that reached {{ $value }} other port(s)
          action: >-
            roceguard incidents '{{ $labels.instance | reReplaceAll "[^\\w.:\\[\\]-]" "" }}'
          runbook_url: >-
            {{ or $externalLabels.runbooks "file:///usr/share/doc/roceguard/docs" }}/runbook.md#rocefabricstorm

      - alert: RoceFabricDeadlock
        expr: max by (job) (roceguard_fabric_cause_victims{id="fabric.deadlock", status="fail"})
        for: 1m
        keep_firing_for: 7m
        labels: { severity: page }
        annotations:
          summary: "A PFC deadlock holds {{ $value }} ports"
          action: &ask >-
            {{ with printf `roceguard_fabric_ready{job=%q}` $labels.job | query }}ssh {{ (first .).Labels.instance | stripPort | reReplaceAll "^-+|[^\\w.:-]" "" }} {{ end }}journalctl -u roceguard-fabric -n 20
          runbook_url: >-
            {{ or $externalLabels.runbooks "file:///usr/share/doc/roceguard/docs" }}/runbook.md#rocefabricdeadlock

      - alert: RoceSwitchFailing
        expr: max by (job, switch) (roceguard_fabric_cause_victims{id="fabric.switch", status="fail"})
        for: 3m
        keep_firing_for: 7m
        labels: { severity: page }
        annotations:
          summary: '{{ or $labels.switch "A switch" }} is at fault, which {{ $value }} ports feel'
          action: *ask
          runbook_url: >-
            {{ or $externalLabels.runbooks "file:///usr/share/doc/roceguard/docs" }}/runbook.md#roceswitchfailing

      - alert: RoceguardFabricStale
        expr: time() - roceguard_fabric_updated_timestamp_seconds > 5 * 60
        labels: { severity: ticket }
        annotations:
          summary: "The fabric service on {{ $labels.instance }} has stopped asking the hosts"
          action: *ask
          runbook_url: >-
            {{ or $externalLabels.runbooks "file:///usr/share/doc/roceguard/docs" }}/runbook.md#roceguardfabricstale

# Merge this into your own configuration. See docs/guides/monitoring.md.
route:
  receiver: tickets
  group_by: [job, alertname]
  routes:
    - matchers: [severity="page"]
      receiver: pager
      # Longer than a scrape and an evaluation, so that the page with the cause has come.
      group_wait: 75s

inhibit_rules:
  - source_matchers: [alertname="RoceFabricStorm"]
    target_matchers: [alertname="RoceStormSource"]
    equal: [job, instance, port]
  - source_matchers: [alertname=~"RoceFabricStorm|RoceFabricDeadlock"]
    target_matchers: [alertname="RoceFabricStuck"]
    equal: [job]
  - source_matchers: [alertname="RoceSwitchFailing"]
    target_matchers: [alertname="RocePathsFailing"]
    equal: [job]

receivers:
  - name: pager
  - name: tickets

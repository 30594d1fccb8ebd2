# A cause pages once, however many hosts feel it. Waived findings, ECN marks and pause by itself
# never alert, and of the warnings only four that last. Needs recording.yml.
groups:
  - name: roceguard-pages
    rules:
      - alert: RoceStormSource
        expr: instance_port:roceguard_storm_source:max5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.port }} sent a PFC storm"
          action: "roceguard incidents {{ $labels.instance }}; if it lasts, shut its switch port"

      # The wait lets the scrape of a source, if there is one, come in.
      - alert: RoceFabricStuck
        expr: job:roceguard_stuck_hosts_without_source:count >= 2
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $value }} hosts are paused without end, and no scraped host is the source"
          action: "roceguard fabric --hosts LIST; suspect a deadlock, a switch or a silent host"

      - alert: RocePathsFailing
        expr: |
          job:roceguard_lossy_hosts:max2m >= 2
          unless on (job) job:roceguard_lossy_hosts:max2m <= job:roceguard_lossy_hosts_explained:max2m
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "Probes from {{ $value }} hosts are lost or altered in the fabric"
          action: "roceguard fabric --hosts LIST names the link or switch"

      - alert: RoceManyHostsFailing
        expr: |
          count by (job) (max by (job, instance) (
            instance_port:roceguard_failing:max2m{blame="host", id!="pfc.storm.source"})) >= 3
          > 0.1 * count by (job) (roceguard_ready)
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $value }} hosts, over a tenth of all, fail their own checks"
          action: "look for a change of policy, driver or firmware; roceguard fabric --hosts LIST"

  - name: roceguard-tickets
    rules:
      - alert: RoceHostFailing
        expr: |
          count by (job, instance, id) (
            instance_port:roceguard_failing:max2m{blame="host", id!="pfc.storm.source"})
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} fails {{ $labels.id }}"
          action: "roceguard check on that host gives the fix"

      # Whatever a host blames on others, once for the fabric, unless a page covers it.
      - alert: RoceFabricFinding
        expr: |
          count by (job, id) (max by (job, instance, id) (
            instance_port:roceguard_failing_apart_from_pause:max2m{blame!="host"}
            unless (
              instance_port:roceguard_failing_apart_from_pause:max2m{id=~"path\\..*|pfc.watchdog"}
              and on (job) (
                job:roceguard_lossy_hosts:max2m >= 2
                unless job:roceguard_lossy_hosts:max2m <= job:roceguard_lossy_hosts_explained:max2m
              )
            )
          ))
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.id }} fails on {{ $value }} host(s), which blame a switch or a peer"
          action: "roceguard fabric --hosts LIST"

      # Each time it clears too soon for RoceHostFailing.
      - alert: RoceFaultRecurs
        expr: |
          sum by (job, instance, port, id) (
            increase(roceguard_findings_raised_total{id=~"link.errors|drop.lossless"}[1h])
          ) >= 3
          unless on (job, instance, port, id) max_over_time(roceguard_finding{status="warn"}[1h])
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.id }} keeps returning on {{ $labels.instance }} {{ $labels.port }}"
          action: "roceguard incidents {{ $labels.instance }}"

      # Each time it clears too soon for RoceFabricStuck, as when a switch's watchdog breaks it up.
      - alert: RoceStallRecurs
        expr: |
          count by (job) (max by (job, instance) (
            increase(roceguard_findings_raised_total{id="pfc.stall"}[30m]) >= 3
            unless on (job, instance, port, id) max_over_time(roceguard_finding{status="warn"}[30m])
            unless on (job, instance, port)
            max_over_time(instance_port:roceguard_storm_rail:max5m[30m])
          )) >= 2
        for: 2m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $value }} hosts stall again and again, and no scraped host is the source"
          action: "roceguard incidents on one of them; suspect a deadlock, a switch or a silent host"

      # The waits below are 5 minutes longer than the warning must last, as it is held that long.
      - alert: RoceSlowReceiver
        expr: instance_port:roceguard_harmful_warning:max5m{id="pfc.pressure"}
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.port }} is slow, and holds back its senders"
          action: "roceguard fabric --hosts LIST names the victims and the fix"

      - alert: RoceDropsLast
        expr: instance_port:roceguard_harmful_warning:max5m{id="drop.lossless"}
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.port }} keeps discarding while it pauses"
          action: "roceguard incidents {{ $labels.instance }}; check its buffers and headroom"

      # Once for the fabric: one job or one shared file is behind many hosts.
      - alert: RoceJobsInLossyClass
        expr: |
          count by (job, id) (max by (job, instance, id) (
            instance_port:roceguard_harmful_warning:max5m{id=~"traffic.class|job.class"}))
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.id }} on {{ $value }} host(s): jobs send outside the RoCE class"
          action: "roceguard env on one of them gives the jobs' settings"

      - alert: RoceHostUnknown
        expr: |
          roceguard_ready == 0
          unless on (job, instance) instance_port:roceguard_failing:max2m
          unless on (job, instance) roceguard_stale == 1
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} cannot tell whether it is ready"
          action: "roceguard check on that host says what is unknown"

      - alert: RoceguardDown
        expr: up{job=~"roceguard.*"} == 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} does not answer, so its state is unknown"
          action: "check the host, and its roceguard service"

      - alert: RoceguardAbsent
        expr: absent(roceguard_ready)
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "No host is scraped, so no other alert can fire"
          action: "check the scrape job and its targets"

      - alert: RoceguardStale
        expr: roceguard_stale == 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} cannot read its {{ $labels.source }}"
          action: "see its kernel log for a driver or firmware that hangs"

      # node_exporter goes on serving the file of a timer that has stopped.
      - alert: RoceguardTextfileStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?roce[^/]*"} > 15 * 60
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.file }} on {{ $labels.instance }} is no longer renewed"
          action: "check the timer that runs roceguard metrics --output"

      - alert: RoceguardBadPolicy
        expr: roceguard_policy_reload_failed == 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} runs on an old policy, and would not start again"
          action: "roceguard plan on that host names the error"

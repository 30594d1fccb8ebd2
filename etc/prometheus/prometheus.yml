# Merge this into your own configuration. See docs/guides/monitoring.md.
global:
  evaluation_interval: 30s

rule_files:
  - recording.yml
  - alerts.yml
  - service.yml

scrape_configs:
  # One job for each fabric, with a name that starts with "roceguard": the rules look for a
  # storm's source among the hosts of its victims' job.
  - job_name: roceguard
    scrape_interval: 30s # at most 60s, as the rules take rates over 2 minutes
    file_sd_configs:
      # The same file serves as `--peers @FILE` and `--hosts @FILE`.
      - files: [targets.json]
    # `roceguard fabric --serve`, in the same job as its hosts.
    #static_configs:
    #  - targets: [localhost:14793]

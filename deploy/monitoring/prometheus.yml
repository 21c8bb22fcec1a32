global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: telescope
    dns_sd_configs: # finds every replica
      - names: [telescope]
        type: A
        port: 9464

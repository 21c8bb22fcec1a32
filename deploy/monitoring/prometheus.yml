global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: telescope
    dns_sd_configs: # finds every replica
      - names: [telescope]
        type: A
        port: 9464
  - job_name: telescope-api
    dns_sd_configs:
      - names: [api]
        type: A
        port: 9464
  - job_name: telescope-watch
    dns_sd_configs:
      - names: [watch]
        type: A
        port: 9465

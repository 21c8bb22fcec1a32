# For `promtool test rules`. Each alert has a series that must fire it and one that must not.
rule_files: [../../deploy/monitoring/alerts.yml]
evaluation_interval: 1m

tests:
  - name: down
    interval: 1m
    input_series:
      - { series: 'telescope_broker_up{instance="a"}', values: 1x10 0x20 }
      - { series: 'telescope_broker_up{instance="b"}', values: 0x30 }
      # `watch` reaches Kafka too, but judges no post.
      - { series: 'telescope_broker_up{instance="w"}', values: 1x30 }
      - { series: 'telescope_watch_records_total{instance="w"}', values: 0x30 }
    alert_rule_test:
      - { alertname: TelescopeDown, eval_time: 10m }
      - alertname: TelescopeDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No instance is running and reaching Kafka, so no post is being judged.

  - name: the same lag is fine at 100 posts a second and too much at 1
    interval: 1m
    input_series:
      - { series: 'telescope_lag{partition="0"}', values: 5000x60 }
      - { series: 'telescope_posts_total{label="human"}', values: 0+6000x30 180060+60x30 }
      # The API's posts do not shorten the backlog.
      - { series: 'telescope_posts_total{label="human",instance="api"}', values: 0+6000x60 }
      - { series: 'telescope_api_queue_posts{instance="api"}', values: 0x60 }
    alert_rule_test:
      - { alertname: TelescopeLagging, eval_time: 30m }
      - alertname: TelescopeLagging
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The backlog is over five minutes of work. Add instances.

  - name: expired posts, dead letters and a stuck scorer
    interval: 1m
    input_series:
      - { series: telescope_expired_offsets_total, values: 0x10 15x10 }
      - { series: 'telescope_dead_letters_total{cause="too_deep"}', values: 0x10 1x10 }
      - { series: 'telescope_dead_letters_total{cause="too_large"}', values: 7x20 }
      - { series: 'telescope_scorer_stalled_seconds{instance="a"}', values: 2x10 2+60x10 }
      - { series: 'telescope_scorer_stalled_seconds{instance="b"}', values: 2x20 }
    alert_rule_test:
      - { alertname: TelescopePostsExpired, eval_time: 10m }
      - { alertname: TelescopeDeadLetters, eval_time: 10m }
      - { alertname: TelescopeScorerStuck, eval_time: 10m }
      - alertname: TelescopePostsExpired
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Retention deleted posts before they were judged. Add instances or retention.
      - alertname: TelescopeDeadLetters
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, cause: too_deep }
            exp_annotations:
              summary: Records are going unjudged, as too_deep.
      - alertname: TelescopeScorerStuck
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: The scorer on a has not moved for over a minute.

  - name: many short posts are normal, and many unscorable ones are not
    interval: 1m
    input_series:
      - { series: 'telescope_posts_total{label="undecided"}', values: 0+100x40 }
      - { series: 'telescope_undecided_total{reason="too_short"}', values: 0+50x40 }
      - { series: 'telescope_undecided_total{reason="unscorable"}', values: 0+5x20 150+50x20 }
    alert_rule_test:
      - { alertname: TelescopeNotScoring, eval_time: 20m }
      - alertname: TelescopeNotScoring
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical, reason: unscorable }
            exp_annotations:
              summary: Over a quarter of posts pass undecided, as unscorable.

  - name: after ten hours es rises, pt falls, en is steady, and eu rises on too few posts
    interval: 1m
    input_series:
      - { series: 'telescope_posts_total{language="es",label="human"}', values: 0+100x720 }
      - { series: 'telescope_posts_total{language="es",label="machine"}', values: 0+2x600 1210+10x120 }
      - { series: 'telescope_posts_total{language="pt",label="human"}', values: 0+100x720 }
      - { series: 'telescope_posts_total{language="pt",label="machine"}', values: 0+5x600 3000x120 }
      - { series: 'telescope_posts_total{language="en",label="human"}', values: 0+100x720 }
      - { series: 'telescope_posts_total{language="en",label="machine"}', values: 0+2x720 }
      - { series: 'telescope_posts_total{language="eu",label="human"}', values: 0+5x720 }
      - { series: 'telescope_posts_total{language="eu",label="machine"}', values: 0x600 1+1x120 }
    alert_rule_test:
      - { alertname: TelescopeFlagRateDrifting, eval_time: 10h }
      - alertname: TelescopeFlagRateDrifting
        eval_time: 12h
        exp_alerts:
          - exp_labels: { severity: warning, language: es }
            exp_annotations:
              summary: The flag rate of es has doubled or halved since the day before.
          - exp_labels: { severity: warning, language: pt }
            exp_annotations:
              summary: The flag rate of pt has doubled or halved since the day before.

  - name: the API refuses 2% of requests and then 20%, and later fails one
    interval: 1m
    input_series:
      - { series: 'telescope_api_requests_total{instance="a",status="200"}', values: 0+100x50 }
      - { series: 'telescope_api_requests_total{instance="a",status="429"}', values: 0+2x20 65+25x30 }
      - { series: 'telescope_api_requests_total{instance="a",status="500"}', values: 0x35 1x15 }
    alert_rule_test:
      - { alertname: TelescopeApiOverloaded, eval_time: 20m }
      - { alertname: TelescopeApiFailing, eval_time: 20m }
      - alertname: TelescopeApiOverloaded
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Over 5% of requests meet a full queue, or their callers give up. Add instances.
      - alertname: TelescopeApiFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: The detector on a has failed requests. See its log.

  - name: after ten minutes the format changes, the registry goes, Kafka slows and memory runs out
    interval: 1m
    input_series:
      - { series: 'telescope_wrong_format{instance="a"}', values: 0x10 1x20 }
      - { series: 'telescope_registry_up{instance="a"}', values: 1x10 0x20 }
      - { series: 'telescope_window_limit{instance="a"}', values: 8x10 2x20 }
      - { series: 'telescope_out_of_memory_total{instance="a"}', values: 3x15 4x15 }
    alert_rule_test:
      - { alertname: TelescopeWrongFormat, eval_time: 10m }
      - { alertname: TelescopeRegistryDown, eval_time: 10m }
      - { alertname: TelescopeSlowKafka, eval_time: 10m }
      - { alertname: TelescopeOutOfMemory, eval_time: 10m }
      - alertname: TelescopeWrongFormat
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: >-
                Nearly no recent record on a holds a post. A producer has changed its format, or
                the stream needs TELESCOPE_FILTER.
      - alertname: TelescopeRegistryDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: Records on a wait for the Schema Registry.
      - alertname: TelescopeSlowKafka
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: Kafka takes the verdicts of a slowly, as under a quota.
      - alertname: TelescopeOutOfMemory
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: Posts did not fit in memory on a, and were left unscored.

  - name: the API and watch start after ten minutes and go after twenty, while the service runs
    interval: 1m
    input_series:
      - { series: 'telescope_profile_info{instance="service"}', values: 1x40 }
      - { series: 'telescope_broker_up{instance="service"}', values: 1x40 }
      - { series: 'telescope_profile_info{instance="api"}', values: _x10 1x10 stale }
      - { series: 'telescope_api_queue_posts{instance="api"}', values: _x10 0x10 stale }
      - { series: 'telescope_broker_up{instance="w"}', values: _x10 1x10 stale }
      - { series: 'telescope_watch_records_total{instance="w"}', values: _x10 0x10 stale }
    alert_rule_test:
      - { alertname: TelescopeApiDown, eval_time: 9m }
      - { alertname: TelescopeWatchDown, eval_time: 9m }
      - { alertname: TelescopeApiDown, eval_time: 20m }
      - { alertname: TelescopeWatchDown, eval_time: 20m }
      - alertname: TelescopeApiDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No API server is running with its models loaded.
      - alertname: TelescopeWatchDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: No instance of watch is running and reaching Kafka, so no account is being judged.

  - name: watch finds at start-up that evidence has expired
    interval: 1m
    input_series:
      - { series: 'telescope_watch_records_total{instance="old"}', values: 0x90 }
      - { series: 'telescope_expired_offsets_total{instance="old"}', values: 0x90 }
      - { series: 'telescope_watch_records_total{instance="new"}', values: _x10 0x80 }
      - { series: 'telescope_expired_offsets_total{instance="new"}', values: _x10 15x80 }
    alert_rule_test:
      - { alertname: TelescopeEvidenceExpired, eval_time: 9m }
      - alertname: TelescopeEvidenceExpired
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Retention deleted verdicts or erasures before watch read them. Erase again.
      - { alertname: TelescopePostsExpired, eval_time: 15m }
      - { alertname: TelescopeEvidenceExpired, eval_time: 80m }

groups:
  - name: telescope
    rules:
      - alert: TelescopeDown
        expr: absent(telescope_broker_up == 1 unless on (instance) telescope_watch_records_total)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No instance is running and reaching Kafka, so no post is being judged.

      - alert: TelescopeLagging
        expr: |
          sum(telescope_lag) > 100
          and
          sum(telescope_lag) > 300 * sum(
            rate(telescope_posts_total[10m]) unless on (instance) telescope_api_queue_posts
          )
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The backlog is over five minutes of work. Add instances.

      # A loss is mostly found at start-up, and `increase` misses what a series starts with.
      - record: telescope:offsets_expired
        expr: |
          increase(telescope_expired_offsets_total[1h]) > 0
          or (telescope_expired_offsets_total > 0 unless telescope_expired_offsets_total offset 1h)

      - alert: TelescopePostsExpired
        expr: sum(telescope:offsets_expired unless on (instance) telescope_watch_records_total)
        labels: { severity: critical }
        annotations:
          summary: Retention deleted posts before they were judged. Add instances or retention.

      - alert: TelescopeDeadLetters
        expr: sum by (cause) (increase(telescope_dead_letters_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Records are going unjudged, as {{ $labels.cause }}.

      - alert: TelescopeWrongFormat
        expr: telescope_wrong_format == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: >-
            Nearly no recent record on {{ $labels.instance }} holds a post. A producer has changed
            its format, or the stream needs TELESCOPE_FILTER.

      - alert: TelescopeRegistryDown
        expr: telescope_registry_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Records on {{ $labels.instance }} wait for the Schema Registry.

      - alert: TelescopeSlowKafka
        expr: telescope_window_limit < 8
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Kafka takes the verdicts of {{ $labels.instance }} slowly, as under a quota.

      - alert: TelescopeOutOfMemory
        expr: sum by (instance) (increase(telescope_out_of_memory_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Posts did not fit in memory on {{ $labels.instance }}, and were left unscored.

      - alert: TelescopeScorerStuck
        expr: telescope_scorer_stalled_seconds > 60
        labels: { severity: critical }
        annotations:
          summary: The scorer on {{ $labels.instance }} has not moved for over a minute.

      - alert: TelescopeNotScoring
        expr: |
          sum by (reason) (increase(telescope_undecided_total{reason=~"unscorable|uncalibrated"}[15m]))
          > scalar(sum(increase(telescope_posts_total[15m]))) / 4 + 10
        labels: { severity: critical }
        annotations:
          summary: Over a quarter of posts pass undecided, as {{ $labels.reason }}.

      # Of posts that were scored, and only with enough of them for the rate to mean something.
      - record: language:telescope_flag_rate:1h
        expr: |
          sum by (language) (increase(telescope_posts_total{label="machine"}[1h]))
          / (sum by (language) (increase(telescope_posts_total{label!="undecided"}[1h])) > 1000)

      - record: language:telescope_flag_rate:day_before
        expr: |
          sum by (language) (increase(telescope_posts_total{label="machine"}[1d] offset 3h))
          / (sum by (language) (increase(telescope_posts_total{label!="undecided"}[1d] offset 3h)) > 1000)

      - alert: TelescopeFlagRateDrifting
        expr: |
          language:telescope_flag_rate:1h > 2 * language:telescope_flag_rate:day_before + 0.005
          or
          language:telescope_flag_rate:1h < language:telescope_flag_rate:day_before / 2 - 0.005
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The flag rate of {{ $labels.language }} has doubled or halved since the day before.

  # `serve` and `watch` are optional, so each counts as down only if it ran in the last day.
  - name: telescope-api
    rules:
      - alert: TelescopeApiDown
        expr: |
          count(count_over_time(telescope_api_queue_posts[1d]))
          unless count(telescope_profile_info and on (instance) telescope_api_queue_posts)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No API server is running with its models loaded.

      - alert: TelescopeApiOverloaded
        expr: |
          sum(rate(telescope_api_requests_total{status=~"429|499"}[5m]))
          > sum(rate(telescope_api_requests_total[5m])) / 20
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of requests meet a full queue, or their callers give up. Add instances.

      - alert: TelescopeApiFailing
        expr: sum by (instance) (increase(telescope_api_requests_total{status="500"}[15m])) > 0
        labels: { severity: critical }
        annotations:
          summary: The detector on {{ $labels.instance }} has failed requests. See its log.

  - name: telescope-watch
    rules:
      - alert: TelescopeWatchDown
        expr: |
          count(count_over_time(telescope_watch_records_total[1d]))
          unless count(telescope_broker_up == 1 and on (instance) telescope_watch_records_total)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No instance of watch is running and reaching Kafka, so no account is being judged.

      - alert: TelescopeEvidenceExpired
        expr: sum(telescope:offsets_expired and on (instance) telescope_watch_records_total)
        labels: { severity: critical }
        annotations:
          summary: Retention deleted verdicts or erasures before watch read them. Erase again.

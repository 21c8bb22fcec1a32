# For trying Telescope on one machine. Ports are published on loopback only.
name: telescope

services:
  kafka:
    image: apache/kafka:4.1.1
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --list
      interval: 10s
      retries: 12

  topics:
    image: apache/kafka:4.1.1
    depends_on:
      kafka: { condition: service_healthy }
    entrypoint: [sh, -ec]
    command:
      - >-
        for topic in posts mgt-verdicts mgt-dead-letters mgt-evidence mgt-reviews; do
        /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
        --create --if-not-exists --partitions 6 --topic $$topic; done;
        /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
        --create --if-not-exists --partitions 6 --topic mgt-accounts --config cleanup.policy=compact

  telescope:
    image: telescope:cpu
    build: { context: .., dockerfile: deploy/Dockerfile, target: cpu }
    depends_on:
      topics: { condition: service_completed_successfully }
    environment: &settings
      TELESCOPE_BOOTSTRAP_SERVERS: kafka:19092
      TELESCOPE_EVIDENCE_TOPIC: mgt-evidence
      TELESCOPE_AUTHOR_FIELD: author
      TELESCOPE_PUBLISH: all
    volumes: ["models:/models"]
    restart: on-failure
    stop_grace_period: 70s
    healthcheck: &healthcheck
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:9464/healthz")
      start_period: 1m

  watch:
    image: telescope:cpu
    pull_policy: never # the service above builds it
    command: [watch]
    depends_on:
      telescope: { condition: service_started }
    environment:
      <<: *settings
      TELESCOPE_REVIEW_TOPIC: mgt-reviews
      TELESCOPE_REVIEWS_PER_DAY: 20
    restart: on-failure
    stop_grace_period: 70s
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:9465/healthz")
      start_period: 1m

  # TELESCOPE_API_TOKEN=... docker compose --profile api up
  api:
    profiles: [api]
    image: telescope:cpu
    pull_policy: never
    command: [serve]
    ports: ["127.0.0.1:9464:9464"]
    environment:
      TELESCOPE_API_TOKEN: ${TELESCOPE_API_TOKEN:-} # it refuses to start without one
    volumes: ["models:/models"]
    stop_grace_period: 70s
    healthcheck: *healthcheck

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/dashboard.json
    volumes:
      - ./monitoring/grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./monitoring/grafana/provider.yml:/etc/grafana/provisioning/dashboards/telescope.yml:ro
      - ./monitoring/grafana/dashboard.json:/etc/dashboards/dashboard.json:ro

volumes:
  models:

# The team set-up. Run compose/make-env.sh once, then: docker compose up --build
# Add --profile sim for simulated games. docs/grafana.md has the rest.
name: telemd

x-service: &service
  restart: unless-stopped
  logging: { driver: local }

x-check: &check
  interval: 5s
  timeout: 5s
  retries: 12
  start_period: 1m

services:
  telemd:
    <<: *service
    build: { context: ., target: telemd }
    command: [serve, "--listen=0.0.0.0:7470", "--data=/var/lib/telemd"]
    environment:
      TELEMD_NATS: nats://telemd:${NATS_PASSWORD:?run compose/make-env.sh}@nats:4222
      TELEMD_CLICKHOUSE: clickhouse://telemd:${CLICKHOUSE_PASSWORD:?run compose/make-env.sh}@clickhouse:9000/telemd
      TELEMD_CLICKHOUSE_READER: clickhouse://reader:${TELEMD_READER_PASSWORD:?run compose/make-env.sh}@clickhouse:9000/telemd
      TELEMD_SEND_TOKEN: ${TELEMD_SEND_TOKEN:?run compose/make-env.sh}
      TELEMD_READ_TOKEN: ${TELEMD_READ_TOKEN:?run compose/make-env.sh}
      TELEMD_ADMIN_TOKEN: ${TELEMD_ADMIN_TOKEN:?run compose/make-env.sh}
    ports: ["7470:7470"]
    volumes: ["telemd:/var/lib/telemd"]
    stop_grace_period: 1m
    depends_on:
      clickhouse: { condition: service_healthy }
      nats: { condition: service_healthy }
    healthcheck:
      <<: *check
      test: [CMD, curl, -fsS, "http://127.0.0.1:7470/readyz"]

  clickhouse:
    <<: *service
    image: clickhouse/clickhouse-server:26.7.5.10
    environment:
      # Naming a user also removes the default one, which has no password.
      CLICKHOUSE_USER: telemd
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?run compose/make-env.sh}
      TELEMD_READER_PASSWORD: ${TELEMD_READER_PASSWORD:?run compose/make-env.sh}
    # For notebooks on this machine.
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:8123:8123"]
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./compose/clickhouse-config.xml:/etc/clickhouse-server/config.d/telemd.xml:ro
      - ./compose/clickhouse-reader.xml:/etc/clickhouse-server/users.d/reader.xml:ro
    ulimits:
      nofile: 262144
    stop_grace_period: 1m
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8123/ping"]

  nats:
    <<: *service
    image: nats:2.15.3-alpine
    command: [nats-server, "--config=/etc/nats/telemd.conf", "--store_dir=/data", "--addr=0.0.0.0", "--port=4222", "--http_port=8222"]
    environment:
      # NATS reads these as configuration, where bare text that starts with a digit is a number.
      NATS_PASSWORD: '"${NATS_PASSWORD:?run compose/make-env.sh}"'
      TELEMD_SEND_TOKEN: '"${TELEMD_SEND_TOKEN:?run compose/make-env.sh}"'
    ports: ["4222:4222"]
    volumes:
      - nats:/data
      - ./compose/nats.conf:/etc/nats/telemd.conf:ro
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]

  grafana:
    <<: *service
    build: { context: ., target: grafana }
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?run compose/make-env.sh}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run compose/make-env.sh}
      GF_PLUGINS_ALLOW_LOADING_UNSIGNED_PLUGINS: telemd-telemd-datasource
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /opt/telemd/grafana/dashboards/telemd-playtest.json
      TELEMD_READ_TOKEN: ${TELEMD_READ_TOKEN:?run compose/make-env.sh}
      TELEMD_PUBLIC_URL: ${TELEMD_PUBLIC_URL:-http://localhost:7470}
    ports: ["3000:3000"]
    volumes: ["grafana:/var/lib/grafana"]
    depends_on:
      telemd: { condition: service_healthy }
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

  sim:
    profiles: [sim]
    build: { context: ., target: telemd }
    command: [sim, --realtime, "--games=4", "--seconds=1800"]
    environment:
      TELEMD_SERVER: http://telemd:7470
      # It sends its games, and then reads them back.
      TELEMD_TOKEN: ${TELEMD_ADMIN_TOKEN:?run compose/make-env.sh}
    depends_on:
      telemd: { condition: service_healthy }

volumes:
  clickhouse:
  grafana:
  nats:
  telemd:

# ASKALIKE_API_KEY=... docker compose -f deploy/compose.yaml up --build
name: askalike

x-askalike: &askalike
  image: askalike:0.2.0
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  networks: [inside]
  environment: &addresses
    ASKALIKE_STORE: http://opensearch:9200
    ASKALIKE_BROKER: redis://valkey:6379
  depends_on:
    opensearch: {condition: service_healthy}
    valkey: {condition: service_healthy}

services:
  service:
    <<: *askalike
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *addresses
      ASKALIKE_API_KEY: ${ASKALIKE_API_KEY:?set it to a long random key}
      ASKALIKE_READ_KEY: ${ASKALIKE_READ_KEY:-}
    networks: [inside, outside]
    ports: ["127.0.0.1:8000:8000"]
    stop_grace_period: 40s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/ready')"]
      interval: 15s
      start_period: 60s

  worker:
    <<: *askalike
    command: [worker]
    stop_grace_period: 40s

  scheduler:
    <<: *askalike
    command: [scheduler]

  # Neither of these asks for a password, so they are on the inner network alone.
  opensearch:
    image: opensearchproject/opensearch:3.5.0
    restart: unless-stopped
    networks: [inside]
    environment:
      discovery.type: single-node
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
    ulimits:
      nofile: {soft: 65536, hard: 65536}
    volumes: ["opensearch:/usr/share/opensearch/data"]
    healthcheck:
      test: [CMD, curl, -fs, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow"]
      interval: 10s
      start_period: 120s

  valkey:
    image: valkey/valkey:8-alpine
    command: [valkey-server, --save, ""]  # Jobs are in the store: there is nothing to keep.
    restart: unless-stopped
    networks: [inside]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 10s

networks:
  inside: {internal: true}
  outside: {}

volumes:
  opensearch: {}

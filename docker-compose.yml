# Throwaway servers for the tests, on loopback only: `docker compose up --wait`.
# scripts/test-servers starts the same three without Docker. See docs/testing.md.
services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: textjoin
      POSTGRES_PASSWORD: textjoin
      POSTGRES_DB: textjoin
    ports: ["127.0.0.1:54329:5432"]
    # Parallel joins share memory through /dev/shm, which Docker limits to 64 MB.
    shm_size: 1gb
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=textjoin]
      interval: 2s
      retries: 60

  mysql:
    image: mysql:9
    environment:
      MYSQL_ROOT_PASSWORD: textjoin
      MYSQL_DATABASE: textjoin
    ports: ["127.0.0.1:33069:3306"]
    healthcheck:
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --password=textjoin]
      interval: 2s
      retries: 60

  mariadb:
    image: mariadb:10.11
    environment:
      MARIADB_ROOT_PASSWORD: textjoin
      MARIADB_DATABASE: textjoin
    ports: ["127.0.0.1:33079:3306"]
    healthcheck:
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
      interval: 2s
      retries: 60

  # The example vendors as a service: `TEXTJOIN_TOKEN=… docker compose up serve`. See docs/serve.md.
  serve:
    profiles: [serve]
    build: .
    command: [serve, /examples/vendors.csv, --host, 0.0.0.0]
    environment: [TEXTJOIN_TOKEN]
    volumes: ["./examples:/examples:ro"]
    ports: ["127.0.0.1:8080:8080"]

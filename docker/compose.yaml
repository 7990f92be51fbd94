# PostgreSQL, an S3 store, the server and any number of workers. docs/operating.md says how to start it.
name: perfledger

x-perfledger: &perfledger
  image: perfledger
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    PERFLEDGER_DB: host=postgres user=perfledger dbname=perfledger
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    PERFLEDGER_STORE: s3://perfledger
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_ACCESS_KEY_ID: perfledger
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?set it in docker/.env}
  depends_on:
    postgres:
      condition: service_healthy
    bucket:
      condition: service_completed_successfully
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 60s
  restart: unless-stopped

services:
  server:
    <<: *perfledger
    command: serve --listen 0.0.0.0:8000 --workers 0 --log-json ${SERVE_OPTIONS:-}
    ports: ["${LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/readyz"]
      interval: 10s

  worker:
    <<: *perfledger
    command: worker --log-json ${WORKER_OPTIONS:-}
    deploy:
      replicas: 2

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: perfledger
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256m
    healthcheck:
      # Over TCP, since the image's first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, perfledger]
      interval: 2s
      retries: 30
    restart: unless-stopped

  s3:
    image: &seaweedfs chrislusf/seaweedfs:4.18
    command: server -s3 -dir=/data -ip=s3 -ip.bind=0.0.0.0 -volume.max=0 -master.volumeSizeLimitMB=1024
    environment:
      AWS_ACCESS_KEY_ID: perfledger
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?set it in docker/.env}
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=/dev/null, "http://127.0.0.1:8333/status"]
      interval: 2s
      retries: 60
    restart: unless-stopped

  bucket:
    image: *seaweedfs
    entrypoint: [sh, -c]
    command: ["echo s3.bucket.create -name perfledger | weed shell -master=s3:9333 || true"]
    depends_on:
      s3:
        condition: service_healthy

volumes:
  postgres:
  s3:

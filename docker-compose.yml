# Rollcall with PostgreSQL:  docker compose up --detach   (docs/operation.md has the steps around it)
# The demo alone:            docker compose up demo
name: rollcall

x-rollcall: &rollcall
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  rollcall:
    <<: *rollcall
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    # AWS credentials and any other settings. PostgreSQL's password comes from the same file.
    env_file:
      - {path: .env, required: false}
    environment:
      ROLLCALL_AUTH: ${ROLLCALL_AUTH:-token}
      ROLLCALL_DATABASE_URL: postgres://rollcall@postgres/rollcall
      PGPASSWORD: ${POSTGRES_PASSWORD:-}
      AWS_REGION:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_SESSION_TOKEN:
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: rollcall
      # There is no default: without one PostgreSQL refuses to start, and says why.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["data:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=rollcall]
      interval: 5s
      retries: 12

  demo:
    <<: *rollcall
    profiles: [demo]
    command: [demo]
    ports: ["127.0.0.1:8081:8080"]

volumes:
  data:

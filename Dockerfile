# Two images for docker-compose.yml: telemd, and Grafana with telemd's plugin and dashboards.

FROM golang:1.26.10-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /out/telemd ./cmd/telemd && \
    go run ./plugin/internal/pack -out /out/plugins
RUN /out/telemd grafana /opt/telemd/grafana --server=http://telemd:7470 --alerts

FROM node:20.20.2-bookworm-slim AS charts
WORKDIR /cache
RUN npm pack uplot@1.6.32

FROM grafana/grafana:13.2.3 AS grafana
# Both lie outside /var/lib/grafana, where the volume would keep an older version.
ENV GF_PATHS_PLUGINS=/opt/telemd/plugins GF_PATHS_PROVISIONING=/opt/telemd/grafana/provisioning
COPY --from=build --chown=472:0 /out/plugins /opt/telemd/plugins
COPY --from=build /opt/telemd/grafana /opt/telemd/grafana

# telemd is linked against glibc even without cgo, so Alpine will not do.
FROM debian:12.12-slim AS telemd
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl && rm -rf /var/lib/apt/lists/* && \
    useradd --system --uid 7470 telemd && install -d -o telemd /var/lib/telemd /var/cache/telemd
# telemd checks the chart library's hash, and unpacks it on first use.
COPY --from=charts --chown=telemd /cache/ /var/cache/telemd/
COPY --from=build /out/telemd /usr/local/bin/telemd
ENV TELEMD_CACHE=/var/cache/telemd
USER telemd
EXPOSE 7470
ENTRYPOINT ["telemd"]

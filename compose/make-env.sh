#!/bin/sh
# Writes the secrets of docker-compose.yml to .env, or to the file that is named.
set -eu
file=${1:-"$(dirname "$0")/../.env"}
if [ -e "$file" ]; then
  echo "$file exists already, and the volumes may depend on its passwords; it was left as it is" >&2
  exit 2
fi

umask 077
{
  for name in TELEMD_SEND_TOKEN TELEMD_READ_TOKEN TELEMD_ADMIN_TOKEN TELEMD_READER_PASSWORD \
    CLICKHOUSE_PASSWORD NATS_PASSWORD GRAFANA_ADMIN_PASSWORD GRAFANA_SECRET_KEY; do
    # Hexadecimal is safe in a URL, in XML and in NATS's configuration.
    echo "$name=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
  done
  echo "# Where people's browsers reach telemd, for Grafana's links."
  echo "TELEMD_PUBLIC_URL=http://localhost:7470"
} >"$file"
echo "wrote $file" >&2

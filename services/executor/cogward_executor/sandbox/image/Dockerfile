# The image in which the Docker sandbox runs gears, commands, terminals and stdio MCP servers.
# It is in the wheel, so that `cogward setup` can build it without a checkout.
#
# BASE is any Debian or Ubuntu image. Only what it lacks is installed.
ARG BASE=debian:12-slim
FROM ${BASE}

# Pairs of a program and the package that has it.
ARG PROGRAMS="python3:python3 node:nodejs npx:npm git:git update-ca-certificates:ca-certificates"
RUN set -eu; missing=""; \
    for pair in $PROGRAMS; do command -v "${pair%%:*}" >/dev/null || missing="$missing ${pair#*:}"; done; \
    if [ -n "$missing" ]; then \
      apt-get update; \
      apt-get install -y --no-install-recommends $missing; \
      rm -rf /var/lib/apt/lists/*; \
    fi; \
    python3 --version; node --version; bash --version; tar --version

USER 65534:65534

ARG BASE
FROM ${BASE}
COPY root /
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["nats-server", "--http_port", "8222"]

#!/bin/sh
# Takes flags or a whole command, as the official Alpine image does.
[ "${1#-}" = "$1" ] || set -- nats-server "$@"
exec "$@"

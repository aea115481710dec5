#!/bin/sh
# install-packages.sh NAME...  Install what is missing of some Debian or Homebrew packages, and enable no service.
# It is a shell script because tools/run needs it before there is a Python environment.
set -eu
self=$(cd "$(dirname "$0")" && pwd)/$(basename "$0")
PATH=$PATH:/usr/sbin:/sbin
exec >&2

installed() {
  if [ "$manager" = brew ]; then
    brew list --versions "$1" >/dev/null 2>&1
  else
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
  fi
}

enabled_services() {
  find /etc/systemd/system /etc/rc?.d -type l \( -path '*.wants/*' -o -name 'S[0-9]*' \) 2>/dev/null | sort
}

restore() {
  [ -z "$gate" ] || rm -f "$gate"
  rm -f "$no_cluster"
  enabled_services | comm -13 "$before" - | while read -r link; do
    case $link in
    /etc/rc*) update-rc.d "${link##*/S[0-9][0-9]}" disable ;;
    *) rm -f "$link" ;;
    esac
  done
  rm -f "$before"
  [ ! -d /run/systemd/system ] || systemctl daemon-reload
}

# Debian starts and enables a package's services, and makes a Postgres cluster, unless it is told not to.
apt_install() {
  before=$(mktemp) gate='' no_cluster=/etc/postgresql-common/createcluster.d/cogward.conf
  enabled_services >"$before"
  trap restore EXIT
  trap 'exit 130' INT TERM HUP
  if [ ! -e /usr/sbin/policy-rc.d ]; then
    gate=/usr/sbin/policy-rc.d
    printf '#!/bin/sh\nexit 101\n' >$gate
    chmod 755 $gate
  fi
  case "$*" in *postgresql*)
    (umask 022 && mkdir -p "${no_cluster%/*}" && echo 'create_main_cluster = false' >$no_cluster)
    ;;
  esac
  apt-get update -qq || true # One unreachable source must not stop packages that come from another.
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" </dev/null >/dev/null
}

if command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; then
  manager=apt
elif command -v brew >/dev/null; then
  manager=brew
else
  echo "There is neither apt nor Homebrew here. Install these with your package manager: $*"
  exit 1
fi

for name; do
  shift
  installed "$name" || set -- "$@" "$name"
done
[ $# -gt 0 ] || exit 0

if [ $manager = brew ]; then
  echo "Installing with Homebrew: $*. No service is started."
  exec brew install "$@"
elif [ "$(id -u)" = 0 ]; then
  echo "Installing with apt: $*. No service is started or enabled."
  apt_install "$@"
  exit
elif command -v sudo >/dev/null && { [ -t 0 ] || sudo -n true 2>/dev/null; }; then
  echo "Using sudo to install: $*"
  sudo sh "$self" "$@" && exit
fi
echo "Missing: $*. To install that with no service enabled, run this as root:"
echo "  sh '$self' $*"
exit 1

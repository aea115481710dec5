# Sourced by the other tools: makes the Python environment, and installs what is missing.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
if [ ! -w "$root" ] || { [ -e "$venv" ] && [ ! -w "$venv" ]; }; then # It is another user's checkout.
  venv=${XDG_CACHE_HOME:-$HOME/.cache}/cogward/venv-$(printf %s "$root" | cksum | cut -d' ' -f1)
fi

# Debian or Homebrew packages. It enables no service, and uses sudo or prints the command to run.
install_system_packages() { # NAME...
  sh "$root/services/cli/cogward_cli/embedded/install-packages.sh" "$@"
}

find_python() {
  local name
  for name in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11 /usr/bin/python3}; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  return 1
}

make_venv() {
  local python
  if ! find_python >/dev/null && [ -z "${PYTHON:-}" ]; then
    if ! command -v apt-get >/dev/null; then
      install_system_packages python@3.13 || true
    elif ! command -v python3 >/dev/null; then
      install_system_packages python3 python3-venv
    fi
  fi
  if ! python=$(find_python); then
    echo "Cogward needs Python 3.11 or newer, and found $("${PYTHON:-python3}" -V 2>/dev/null || echo none)." \
      "Install a newer one, and name it if it is not on PATH: PYTHON=/path/to/python3 $0" >&2
    exit 1
  fi
  if ! "$python" -c 'import ensurepip' 2>/dev/null; then
    echo "$python cannot make an environment: its venv package is not installed." >&2
    install_system_packages "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
  fi
  echo "Making a Python environment in $venv" >&2
  "$python" -m venv --clear "$venv"
}

install_python_packages() { # REQUIREMENTS...
  local list stamp
  [ -x "$venv/bin/python" ] && [ -e "$venv/bin/pip" -o -e "$venv/bin/cogward" ] || make_venv
  for list in "$@"; do
    # The checkout's path counts too, as an editable install points at it.
    stamp=$venv/installed-$({ echo "$root"; cat "$root/$list" "$root/pyproject.toml"; } | cksum | cut -d' ' -f1)
    [ -f "$stamp" ] && continue
    echo "Installing the Python packages of $list into $venv" >&2
    "$venv/bin/python" -m pip install -q -r "$root/$list" -e "$root" >&2
    touch "$stamp"
  done
}

# Postgres, nats-server and bubblewrap.
install_programs() {
  "$venv/bin/cogward" setup --quiet >&2
}

# Sourced by the other tools: makes .venv and installs the pinned packages when they have changed.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

install_python_packages() { # REQUIREMENTS...
  [ -x "$venv/bin/python" ] || python3 -m venv "$venv"
  for list in "$@"; do
    stamp=$venv/installed-$(cat "$root/$list" "$root/pyproject.toml" | cksum | cut -d' ' -f1)
    [ -f "$stamp" ] && continue
    echo "Installing the Python packages of $list into $venv" >&2
    "$venv/bin/python" -m pip install -q -r "$root/$list" -e "$root"
    touch "$stamp"
  done
}

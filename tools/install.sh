#!/usr/bin/env bash
# Builds tools/venv with sedkit and all that its tests need. Does nothing if that is up to date.
# PYTHON names the interpreter: 3.10 or newer.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/tools/venv
python=${PYTHON:-python3}

# Written last, so an install that was cut short is done again. So is one that was moved.
wanted="$root $(cksum <"$root/setup.py")"
[ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ] || exit 0

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
  echo "sedkit needs Python 3.10 or newer; name one with PYTHON=..." >&2
  exit 2
fi
echo "Setting up $venv. This happens once, and takes a few minutes." >&2
"$python" -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable "${root}[test]" >&2
echo "$wanted" >"$venv/installed"

#!/usr/bin/env bash
# Sets sedkit up if need be, then runs every check. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v sedkit >/dev/null || ! command -v lint-imports >/dev/null; then
  tools/install.sh
  PATH=$PWD/tools/venv/bin:$PATH
fi

ruff check .
ruff format --check .
mypy
lint-imports
shellcheck .ci/run tools/*.sh utils/*.sh egs/*/*.sh
OMP_NUM_THREADS=1 pytest --numprocesses auto --maxprocesses 4 --dist loadfile "$@"

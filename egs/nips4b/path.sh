# shellcheck shell=bash
# Puts sedkit and the recipes' scripts on the PATH. In a checkout, it first sets sedkit up if need be.
if ! command -v sedkit >/dev/null; then
  tools=$(dirname "${BASH_SOURCE[0]}")/../../tools
  if [ -x "$tools/install.sh" ]; then
    "$tools/install.sh"
    PATH=$(cd "$tools/venv/bin" && pwd):$PATH
    export SEDKIT_OFF_PATH=1 # so that suggested commands give sedkit's full path
  else
    echo "sedkit is not on the PATH: activate the environment where it is installed" >&2
  fi
fi
PATH=$(sedkit path):$PATH
export PATH

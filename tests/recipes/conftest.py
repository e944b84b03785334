import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def shell():
    """Runs a script of the checkout, from the given folder, with this environment's sedkit on the PATH."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(script, *words, cwd=None, status=0, wait=True):
        command, environment = [ROOT / script, *map(str, words)], os.environ | {"PATH": path}
        if not wait:
            return subprocess.Popen(command, env=environment, cwd=cwd, start_new_session=True)
        result = subprocess.run(
            command, env=environment, cwd=cwd, capture_output=True, text=True, timeout=300
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run

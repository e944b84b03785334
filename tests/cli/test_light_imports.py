import subprocess
import sys

import pytest

GRID = "from sedkit.recipe.jobs.features import grid_of; from sedkit.features.frontend import FeatureSettings"


@pytest.mark.parametrize(
    ("code", "heavy"),
    [("import sedkit.cli.stage", "numpy"), (f"{GRID}; grid_of(FeatureSettings())", "numba")],
)
def test_a_recipes_short_processes_leave_slow_imports_alone(code, heavy):
    modules = subprocess.check_output(
        [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"], text=True
    )
    assert heavy not in modules.split()

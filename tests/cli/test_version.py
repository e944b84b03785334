from importlib.metadata import version

import pytest


def test_version_is_the_installed_one(sedkit, capsys):
    with pytest.raises(SystemExit, match="0"):
        sedkit("--version")
    assert capsys.readouterr().out == f"sedkit {version('sedkit-audio')}\n"

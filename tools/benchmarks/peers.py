"""What sedkit is timed against."""

import shutil
import subprocess
import sys
from functools import cache
from typing import NamedTuple

from timing import best_seconds, run


class Peer(NamedTuple):
    """A program, or a library with the code that imports it. A peer with neither is part of sedkit."""

    name: str
    package: str = ""
    program: str = ""
    imports: str = ""

    @property
    def is_installed(self) -> bool:
        return shutil.which(self.program) is not None if self.program else start_up(self.imports) is not None

    def as_a_script(self, seconds: float | None) -> tuple["Peer", float | None]:
        """To set beside a command: a library's time for the work, plus Python's start and its imports."""
        if not self.imports or seconds is None:
            return self, seconds
        return self._replace(name=f"{self.name}, with start-up"), seconds + start_up(self.imports)


@cache
def start_up(imports: str) -> float | None:
    """Seconds, or None if the imports fail."""
    try:
        run(sys.executable, "-c", imports)  # the first import may compile
        return best_seconds(lambda: run(sys.executable, "-c", imports))[0]
    except subprocess.CalledProcessError:
        return None


CDUR = Peer("CDur", imports="import torch")
TORCH = Peer("torch")
KALDI = Peer("Kaldi", "conda-forge's `kaldi`", program="compute-fbank-feats")
SCLITE = Peer("sclite", "Debian's `sctk`", program="sctk")
LIBROSA = Peer("librosa", "PyPI's `librosa`", imports="from librosa.feature import melspectrogram")
SED_EVAL = Peer("sed_eval", "PyPI's `sed_eval` and `setuptools<81`", imports="import sed_eval")
SED_SCORES_EVAL = Peer("sed_scores_eval", "PyPI's `sed_scores_eval`", imports="import sed_scores_eval")

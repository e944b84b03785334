"""`sedkit score tokens` against sclite, both as commands that align and write four reports."""

import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import best_seconds, print_row

from sedkit.io.transcripts import format_trn

UTTERANCES, TOKENS, TYPES, ERROR_RATE = 2000, 90, 40, 0.3
LAYOUTS = ["sum", "rsum", "pralign", "dtl"]


def write_files(folder: Path) -> None:
    generator = random.Random(0)
    types = [f"p{index}" for index in range(TYPES)]

    def recognised(token: str) -> list[str]:
        other = generator.choice(types)
        return generator.choice([[], [other], [token, other]]) if generator.random() < ERROR_RATE else [token]

    reference = {
        f"s{index // 100}_{index}": generator.choices(types, k=TOKENS) for index in range(UTTERANCES)
    }
    hypothesis = {
        name: [heard for token in tokens for heard in recognised(token)] for name, tokens in reference.items()
    }
    (folder / "ref.trn").write_text(format_trn(reference))
    (folder / "hyp.trn").write_text(format_trn(hypothesis))


def main() -> None:
    if not shutil.which("sctk"):
        sys.exit("this needs sclite: install Debian's sctk package")
    sclite = [
        "sctk",
        "sclite",
        "-r",
        "ref.trn",
        "-h",
        "hyp.trn",
        "-i",
        "rm",
        "-f",
        "0",
        "-o",
        *LAYOUTS,
        "stdout",
    ]
    ours = [sys.executable, "-m", "sedkit", "score", "tokens", "ref.trn", "hyp.trn", "--report", *LAYOUTS]
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))

        def scores(command: list[str]) -> list[str]:
            output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
            return [line for line in output.splitlines() if line.startswith("Scores:")]

        if scores(sclite) != scores(ours):
            sys.exit("the counts differ from sclite's")
        seconds = best_seconds(lambda: scores(sclite)), best_seconds(lambda: scores(ours))
    print_row(f"Token alignment and reports, {UTTERANCES} x {TOKENS}", "sclite", *seconds, 2)


if __name__ == "__main__":
    main()

"""`sedkit score tokens`"""

import argparse
import json
import logging
from collections import Counter
from pathlib import Path

from sedkit.core.errors import InputError
from sedkit.io.transcript_pairs import Pairing, read_pair
from sedkit.io.transcripts import FORMATS, named_format, read_utterances
from sedkit.reports.header import header_json, report_header
from sedkit.reports.sclite import LAYOUTS, token_report
from sedkit.scoring.tokens import score_tokens

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REF", type=Path, help="a trn, Kaldi text or stm file")
    add("hypothesis", metavar="HYP", type=Path, help="a trn or Kaldi text file, or a ctm file for an stm")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON, with rates as fractions")
    output.add_argument(
        "--report", nargs="+", action="extend", choices=LAYOUTS, help="the layouts to print (default: sum)"
    )
    add("--ref-format", choices=FORMATS[:3], help="default: from the file's name or content")
    add("--hyp-format", choices=[*FORMATS[:2], "ctm"], help="default: from the file's name or content")
    add("--utt2spk", metavar="FILE", type=Path, help="each id's speaker (default: the id up to - or _)")
    add("--train", metavar="FILE", type=Path, help="training transcripts, to count in the misses report")
    add("--case-sensitive", action="store_true", help="tell upper case from lower, as sclite -s does")
    add("--no-optional", action="store_true", help="take (word) literally, as sclite does without -D")


def run(args: argparse.Namespace) -> int:
    fold_case = not args.case_sensitive
    pairing = read_pair(
        args.reference, args.hypothesis, args.ref_format, args.hyp_format, fold_case, not args.no_optional
    )
    speakers = read_speakers(args.utt2spk, pairing) if args.utt2spk else pairing.speakers
    training_counts = count_tokens(args.train) if args.train else None
    score = score_tokens(pairing.reference, pairing.hypothesis, speakers, fold_case)
    covered, total = len(pairing.hypothesis), len(pairing.reference)
    if covered < total:
        message = "the output leaves out %d of %d utterances; their tokens count as deletions"
        logger.warning(message, total - covered, total)
    if not score.total.words:
        logger.warning("%s holds no tokens, so the error rate is the number of insertions", args.reference)
    if args.json:
        print(json.dumps(score.to_json() | header_json(args.reference, covered, total), indent=2))
    else:
        print(report_header(args.reference, covered, total), end="\n\n")
        layouts = args.report or (["sum", "misses"] if args.train else ["sum"])
        print(token_report(score, layouts, training_counts, str(args.hypothesis), pairing.notes))
    return 0


def read_speakers(path: Path, pairing: Pairing) -> dict[str, str]:
    speakers = {}
    for name, (fields, line) in read_utterances(path, "text").items():
        if len(fields) != 1:
            raise InputError.at(path, line, "a line must hold an id and one speaker")
        speakers[name] = str(fields[0])
    for name in pairing.reference:
        if name not in speakers:
            raise InputError.at(path, None, f"it gives no speaker for the id '{name}'")
    return speakers


def count_tokens(path: Path) -> Counter[str]:
    form = named_format(path)
    if form in ("stm", "ctm"):
        raise InputError.at(path, None, "--train takes a trn or Kaldi text file")
    utterances = read_utterances(path, form).values()
    return Counter(item for transcript, _ in utterances for item in transcript if isinstance(item, str))

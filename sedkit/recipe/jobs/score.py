"""Stage 5: every score that each set's labels allow, from the files that stage 4 wrote."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from sedkit.io.files import replacing, write_json, write_text
from sedkit.io.transcripts import format_trn
from sedkit.recipe.plan import Plan
from sedkit.recipe.score_page import score_page
from sedkit.recipe.scored_set import ScoredSet
from sedkit.reports.boxes import boxed_tables
from sedkit.reports.detection import detection_report, tag_report
from sedkit.reports.errors import error_tables
from sedkit.reports.header import header_json
from sedkit.reports.psds import psds_report
from sedkit.reports.sclite import token_report
from sedkit.reports.structure import structure_report
from sedkit.reports.timelines import timelines
from sedkit.scoring.official import is_quick, official_report
from sedkit.scoring.structure import structure_json

TOO_SLOW = "sed_eval would take minutes on this set. For its report, run `sedkit score events --official`."
TOO_LONG = "A clip has too many tokens to align quickly. To do so, run `sedkit score tokens ref.trn hyp.trn`."


def score(plan: Plan) -> None:
    for name in plan.settings.scored_sets:
        scored, out = ScoredSet(plan, name), plan.out / name
        for file, paragraphs in text_reports(scored):
            with replacing(out / file) as partial, partial.open("w", encoding="utf-8") as stream:
                stream.write(f"{scored.header}\n")
                stream.writelines(f"\n{paragraph}\n" for paragraph in paragraphs)
        if scored.level:
            write_json(out / "score.json", figures(scored))
        if scored.having("sequence"):
            write_text(out / "ref.trn", format_trn(scored.transcripts[0]))
            if scored.has_pieces:
                write_text(out / "hyp.words.trn", format_trn(scored.transcripts[1]))
        write_text(out / "report.html", score_page(scored))


def text_reports(scored: ScoredSet) -> Iterator[tuple[str, Iterable[str]]]:
    """Each file's name, and its paragraphs under the header."""
    yield "score.txt", headline_tables(scored)
    if scored.tags:
        yield "tags.txt", [tag_report(scored.tags)]
    if scored.tokens:
        layouts = ["sum", "rsum", "misses", "dtl", "pralign"]
        yield "tokens.txt", [token_report(scored.tokens, layouts, scored.training_counts, scored.title)]
    elif scored.having("sequence"):
        yield "tokens.txt", [TOO_LONG]
    if scored.alignment:
        yield "errors.txt", chain([boxed_tables(error_tables(scored.alignment))], timelines(scored.alignment))
        yield "sed_eval.txt", [sed_eval_report(scored)]
    if scored.structures:
        yield "structure.txt", [structure_report(own, source) for source, own in scored.structures.items()]


def sed_eval_report(scored: ScoredSet) -> str:
    events, scoring = (scored.reference, scored.hypothesis), scored.scoring
    if not is_quick(*events, scoring.segment):
        return TOO_SLOW
    return official_report(*events, collar=scoring.collar, segment=scoring.segment)


def headline_tables(scored: ScoredSet) -> Iterator[str]:
    """The main one comes last, where a terminal leaves it in view."""
    if scored.tags and not scored.having("sequence"):
        yield tag_report(scored.tags)
    if scored.tokens and scored.tokens_matter:
        yield token_report(scored.tokens, ["sum"], system=scored.title)
    if scored.frame_accuracy is not None:
        yield f"Frame accuracy: {100 * scored.frame_accuracy:.2f}%"
    if scored.psds:
        yield psds_report(scored.psds)
    if scored.events:
        yield detection_report(scored.events)


def figures(scored: ScoredSet) -> dict[str, Any]:
    found: dict[str, Any] = {"tags": scored.tags.to_json()} if scored.tags else {}
    for result in scored.tokens, scored.psds, scored.events:
        found |= result.to_json() if result else {}
    if scored.frame_accuracy is not None:
        found["frame_accuracy"] = scored.frame_accuracy
    if scored.alignment:
        found["alignment"] = scored.alignment.to_json()
    if scored.structures:
        found["structure"] = {source: structure_json(own) for source, own in scored.structures.items()}
    return found | scored.uncertainty | header_json(*scored.coverage) | {"decoding": scored.decoding}

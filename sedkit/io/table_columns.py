"""What each column of a table of clips holds: from its heading or, with no header, from its cells."""

import re
from collections.abc import Sequence

from sedkit.io.clip_names import is_audio_name

# Each role's headings, with the most telling first: a table may have both `filename` and `id`.
HEADINGS = {
    "name": "filename fname file audiofilename audiofile wavfile soundfile filepath audiopath path wav audio "
    "clip clipname clipid fileid audioid segmentid recording recordingid utterance utt uttid ytid name id",
    "onset": "onset eventonset onsettime start starttime begin begintime tstart tmin from",
    "offset": "offset eventoffset offsettime end endtime stop stoptime tend tmax to",
    "label": "eventlabel eventlabels positivelabels label labels tags tag class classes classname eventclass "
    "event events soundevent category species annotation",
    "confidence": "confidence score probability prob conf",
    "duration": "duration length dur",
}
_ROLES = {
    heading: (role, rank)
    for role, headings in HEADINGS.items()
    for rank, heading in enumerate(headings.split())
}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,3}([.,'\s])\d{3}(?:\1\d{3})*((?!\1)[.,]\d+)?")
# What pandas, R and spreadsheets write for an empty cell.
MISSING = frozenset(["", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "NULL", "null"])


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(ungrouped(cell)))


def ungrouped(cell: str) -> str:
    """`1,234.5`, `1.234,5` and `1 234` without the mark between thousands. `1,234` is unclear, and stays."""
    match = _GROUPED.fullmatch(cell)
    if not match or (match[1] in ".," and not match[2]):
        return cell
    return cell.replace(match[1], "")


def heading_key(heading: str) -> str:
    """`Start time (s)` and `start_time` are one heading. Any unit but seconds stays, and so is unknown."""
    without_unit = re.sub(r"[\s_(\[]+(in[\s_])?(s|secs?|seconds)[)\]]?\s*$", "", heading.casefold())
    return re.sub(r"[\W_]", "", without_unit)


def roles_from_header(header: Sequence[str]) -> dict[str, int]:
    """The column of each role that the header names."""
    keys = enumerate(map(heading_key, header))
    ranked = sorted(((*_ROLES[key], column) for column, key in keys if key in _ROLES), reverse=True)
    return {role: column for role, _, column in ranked}


def roles_from_cells(rows: Sequence[Sequence[str]]) -> dict[str, int] | None:
    """The roles in a table with no header, from rows of one width. None if they cannot be told."""
    filled = [row for row in rows if not MISSING.issuperset(row[1:])][:200]
    if not filled:  # a timed table with no events keeps its empty cells
        return {"name": 0} | ({"onset": 1, "offset": 2, "label": 3} if rows and len(rows[0]) > 3 else {})
    columns = [[cell for cell in column if cell not in MISSING] for column in zip(*filled, strict=True)]
    used = [index for index, cells in enumerate(columns) if cells]
    numeric = [index for index in used if 2 * sum(map(is_number, columns[index])) > len(columns[index])]
    name = next((index for index in used if is_audio_name(columns[index][0])), 0)
    if name and columns[0] and all(map(str.isdigit, columns[0])) and len(used) in (3, 5, 6):  # a row index
        used, numeric = used[1:], numeric[1:]
    numeric = [index for index in numeric if index != name]
    texts = [index for index in used if index not in numeric and index != name]

    if numeric == [1, 2] and texts == [3, 4] and columns[4][0].startswith(("/m/", "/t/")):
        return {"name": 0, "label": 3}  # DCASE 2017's lists: the times place the clip in its video
    if name == 0 and numeric in ([1, 2, 3], [1, 2, 3, 4]) and not texts and all(map(str.isdigit, columns[3])):
        texts = [numeric.pop(2)]  # numbered classes
    if len(texts) == 1 and len(numeric) in (2, 3):
        return {"name": name, "label": texts[0]} | dict(
            zip(("onset", "offset", "confidence"), numeric, strict=False)
        )
    if not numeric and not texts:
        return {"name": name}
    if len(numeric + texts) == 1 or (name == 0 and not numeric):
        return {"name": name, "label": (numeric + texts)[0]}
    return None

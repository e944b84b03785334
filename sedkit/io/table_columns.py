"""What each column of a table of clips holds: from its heading or, with no header, from its cells."""

import functools
import re
from collections.abc import Collection, Sequence

from sedkit.io.clip_names import is_audio_name

# Each role's headings, with the most telling first: a table may have both `filename` and `id`.
HEADINGS = {
    "name": "beginpath beginfile filename fname file audiofilename audiofile wavfile soundfile soundfiles "
    "filepath audiopath path wav audio clip clipname clipid fileid audioid segmentid recording recordingid "
    "recordingname utterance utt uttid ytid name id",
    "onset": "onset eventonset onsettime start starttime begin begintime tstart tmin from",
    "offset": "offset eventoffset offsettime end endtime stop stoptime tend tmax to",
    "label": "eventlabel eventlabels positivelabels label labels tags tag class classes classname eventclass "
    "event events soundevent category species annotation speciesname specieslist commonname scientificname "
    "speciescode taxon calltype primarylabel",
    "sequence": "sequence sequences tokens transcript transcription",
    "count": "count counts ncalls numberofcalls calls nevents numberofevents occurrences n number",
    "presence": "present presence detected heard abundance individuals value",
    "confidence": "confidence score probability prob conf",
    "duration": "duration length dur",
}
_ROLES = {
    heading: (role, rank)
    for role, headings in HEADINGS.items()
    for rank, heading in enumerate(headings.split())
}
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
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
    words = re.findall(r"[^\W_]+", heading.casefold())
    if words[1:] and words[-1] in ("s", "sec", "secs", "seconds"):
        del words[-2 if words[2:] and words[-2] == "in" else -1 :]
    return "".join(words)


@functools.lru_cache(maxsize=4096)  # the tables of a folder repeat one header
def role_of(heading: str) -> tuple[str, int]:
    """The heading's role and its rank there. The role of an unknown heading is empty."""
    return _ROLES.get(heading_key(heading), ("", 0))


def is_timed(roles: Collection[str]) -> bool:
    return "onset" in roles and ("offset" in roles or "duration" in roles)


def is_raven(header: Sequence[str]) -> bool:
    keys = set(map(heading_key, header))
    ravens_own = {"selection", "view", "lowfreqhz", "beginfile", "beginpath", "fileoffset"}
    return keys >= {"begintime", "endtime"} and bool(keys & ravens_own)


def roles_from_header(header: Sequence[str]) -> dict[str, int]:
    """The column of each role that the header names."""
    ranked = sorted(((*role_of(heading), column) for column, heading in enumerate(header)), reverse=True)
    return {role: column for role, _, column in ranked if role}


def roles_in_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> dict[str, int]:
    """The header's roles, where the cells decide what a vague or unknown heading leaves open."""
    roles, first = roles_from_header(header), rows[0][: len(header)] if rows else []
    if roles.get("count") == 0 and heading_key(header[0]) in ("n", "number"):  # it numbers the rows
        del roles["count"]
    name = roles.get("name")
    if name is not None and heading_key(header[name]) in ("name", "id") and is_timed(roles):
        unlabelled = "label" not in roles and heading_key(header[name]) == "name"
        if (unlabelled or is_raven(header)) and not (first and is_audio_name(first[name])):
            roles |= {"label": name} if unlabelled else {}
            del roles["name"]
    numbered = "name" in roles and first and first[roles["name"]].isdigit()
    if "name" not in roles or (numbered and heading_key(header[roles["name"]]) == "id"):
        for column in (column for column, cell in enumerate(first) if is_audio_name(cell)):
            if roles.keys() == {"label"} or column not in roles.values():
                return {role: index for role, index in roles.items() if index != column} | {"name": column}
    return roles


def roles_from_cells(rows: Sequence[Sequence[str]]) -> dict[str, int] | None:
    """The roles in a table with no header, from rows of one width. None if they cannot be told.

    Audacity's tracks, which start with the times, have no `name`.
    """
    filled = [row for row in rows if not MISSING.issuperset(row[1:])][:200]
    if not filled:  # a timed table with no events keeps its empty cells
        return {"name": 0} | ({"onset": 1, "offset": 2, "label": 3} if rows and len(rows[0]) > 3 else {})
    columns = [[cell for cell in column if cell not in MISSING] for column in zip(*filled, strict=True)]
    used = [index for index, cells in enumerate(columns) if cells]
    numeric = [index for index in used if 2 * sum(map(is_number, columns[index])) > len(columns[index])]
    name = next((index for index in used if is_audio_name(columns[index][0])), 0)
    fractions = 0 in numeric and not all(map(str.isdigit, columns[0]))
    if _is_track(used, numeric, fractions):
        width = max(len(used), min(len(columns), 3))
        return dict(zip(("onset", "offset", "label", "confidence"), range(width), strict=False))
    if fractions and not name:
        return None
    if name and columns[0] and all(map(str.isdigit, columns[0])) and len(used) in (3, 5, 6):  # a row index
        used, numeric = used[1:], numeric[1:]
    numeric = [index for index in numeric if index != name]
    texts = sorted(set(used) - {name, *numeric})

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


def _is_track(used: list[int], numeric: list[int], fractions: bool) -> bool:
    """Two times, then perhaps a label and a confidence. Whole numbers in the first column may be ids."""
    if numeric[:2] != [0, 1]:
        return False
    if used == [0, 1, 2, 3]:
        return 3 in numeric and (fractions or 2 not in numeric)
    return used == [0, 1, 2] or (used == [0, 1] and fractions)

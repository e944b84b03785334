"""ELAN's annotation files."""

from pathlib import Path, PurePosixPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from sedkit.core.errors import InputError, listed
from sedkit.core.events import Event
from sedkit.io.clip_names import recording_name
from sedkit.io.table_rows import Table, timed_table
from sedkit.io.textgrid import tier_notes

LONGEST_NAME = 255  # of a tier or a recording, which many events repeat


def elan_table(path: str | Path) -> Table:
    """The annotations of each tier that has times of its own, timed from the start of the linked audio.

    One with no text takes that of the annotation that refers to it, or else the name of its tier.
    """
    root = _parse(path)
    name, origin = _recording(path, root)
    slots = {
        slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iterfind("TIME_ORDER/TIME_SLOT")
    }
    referring = root.findall("TIER/ANNOTATION/REF_ANNOTATION")
    borrowed = {child.get("ANNOTATION_REF"): _text(child) for child in reversed(referring) if _text(child)}
    events: list[tuple[int, str, Event | None]] = [(0, name, None)]
    tiers, untimed = [], []
    for tier in root.iterfind("TIER"):
        title, annotations = tier.get("TIER_ID", "")[:LONGEST_NAME], tier.findall("ANNOTATION/*")
        times = [[slots.get(it.get(f"TIME_SLOT_REF{end}", "")) for end in "12"] for it in annotations]
        if any(None in pair for pair in times):
            if "PARENT_REF" not in tier.attrib:
                raise InputError.at(path, None, f"an annotation of tier '{title}' has no times; align it")
            untimed.append(title)
            continue
        labels = [_text(it) or borrowed.pop(it.get("ANNOTATION_ID"), "") for it in annotations]
        if any(labels) and not all(labels):
            blank = _milliseconds(path, times[labels.index("")][0]) / 1000
            raise InputError.at(path, None, f"the annotation at {blank:g} s in tier '{title}' has no text")
        for pair, label in zip(times, labels, strict=True):
            onset, offset = ((origin + _milliseconds(path, time)) / 1000 for time in pair)
            events.append((0, name, Event(onset, offset, label or title)))
        tiers.append((title, {label or title for label in labels}))
    notes = [f"tiers with no times of their own give no events: {listed(untimed)}"] if untimed else []
    return timed_table(path, events, tier_notes(tiers) + notes)


def _parse(path: str | Path) -> Element:
    try:
        root = ElementTree.fromstring(Path(path).read_bytes())
    except DefusedXmlException:
        raise InputError.at(path, None, "this XML declares entities, which ELAN's files never do") from None
    except ElementTree.ParseError as error:
        raise InputError.at(path, error.position[0], f"this is not well-formed XML: {error}") from None
    except (LookupError, ValueError) as error:
        raise InputError.at(path, 1, f"save the file as UTF-8 ({error})") from None
    if root.tag != "ANNOTATION_DOCUMENT":
        raise InputError.at(path, None, "this XML is not an ELAN annotation document")
    if any(header.get("TIME_UNITS", "milliseconds") != "milliseconds" for header in root.iterfind("HEADER")):
        raise InputError.at(path, None, "its times are in video frames; save it with a current ELAN")
    return root


def _recording(path: str | Path, root: Element) -> tuple[str, float]:
    """The linked audio, or else video, and the millisecond of it at which ELAN's time starts."""
    linked = root.findall("HEADER/MEDIA_DESCRIPTOR")
    audio = [media for media in linked if media.get("MIME_TYPE", "").startswith("audio")]
    if not linked:
        return recording_name(path), 0
    media = (audio or linked)[0]
    name = PurePosixPath(unquote(media.get("MEDIA_URL", "")).replace("\\", "/")).name[:LONGEST_NAME]
    return name or recording_name(path), _milliseconds(path, media.get("TIME_ORIGIN", "0"))


def _milliseconds(path: str | Path, text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        raise InputError.at(path, None, f"the time '{text}' is not a number of milliseconds") from None


def _text(annotation: Element) -> str:
    return " ".join(annotation.findtext("ANNOTATION_VALUE", "").split())

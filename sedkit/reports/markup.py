"""HTML and SVG as trees, so that a label or a file name can only ever be text."""

import base64
from xml.etree.ElementTree import Element

LONGEST_TEXT = 160  # characters; with the limits on rows and shapes, this bounds a page's size


def element(tag: str, *content: Element | str, **attributes: object) -> Element:
    """In an attribute's name, `_` stands for `-` and is dropped at the end. None leaves the attribute out."""
    given = {name: value for name, value in attributes.items() if value is not None}
    node = Element(tag, {name.rstrip("_").replace("_", "-"): _value(value) for name, value in given.items()})
    for part in content:
        if isinstance(part, Element):
            node.append(part)
        elif len(node):
            node[-1].tail = (node[-1].tail or "") + part
        else:
            node.text = (node.text or "") + part
    return node


def shown(text: object, most: int = LONGEST_TEXT) -> str:
    """Users' text, without its middle if it is long, and with a mark for what XML cannot hold."""
    whole = str(text)
    if len(whole) > most:
        whole = f"{whole[: most // 2]}…{whole[len(whole) - (most - 1) // 2 :]}"
    if whole.isprintable():
        return whole
    return "".join(
        char if " " <= char < "\ud800" or "\ue000" <= char < "\ufffe" or char > "\uffff" else "\ufffd"
        for char in whole
    )


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _value(value: object) -> str:
    return f"{value:.3f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)

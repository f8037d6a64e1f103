"""Building HTML in which a string is text unless it is marked as markup."""

import html
from collections.abc import Iterable
from typing import TypeAlias

_LONGEST_TEXT = 300


class Markup(str):
    """HTML that goes into the page as it is."""


Content: TypeAlias = "str | Iterable[Content] | None"


def tag(name: str, /, *content: Content, **attributes: object) -> Markup:
    """An element. `css` gives its classes, and an underscore in an attribute's name is a hyphen."""
    pairs = "".join(
        f' {"class" if key == "css" else key.replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{pairs}>{_markup(content)}</{name}>")


def printable(text: str) -> str:
    """A name from a user's file, of bounded length and with nothing that controls the display."""
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]}…{text[-_LONGEST_TEXT // 2 :]}"
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text)


def facts(pairs: Iterable[tuple[str, Content]], css: str) -> Markup:
    """A list of labelled values."""
    items = (tag("div", tag("dt", label), tag("dd", value)) for label, value in pairs)
    return tag("dl", items, css=css)


def constant_ends(ends: tuple[str, str]) -> list[tuple[str, str]]:
    """The rows of `facts` for the letters that were cut from the sequences' two ends."""
    labelled = zip(("Constant start", "Constant end"), ends, strict=True)
    return [(label, printable(letters)) for label, letters in labelled if letters]


def percent(share: float) -> str:
    """A share, which is not rounded to nothing."""
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def signed(number: str) -> str:
    """A number with true minus signs."""
    return number.replace("-", "−")


def _markup(content: Content) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return html.escape(content, quote=False)
    return "".join(map(_markup, content or ()))

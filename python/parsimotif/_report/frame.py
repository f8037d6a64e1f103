"""What every report has around its content: the head, the title, the settings and the footer."""

import os
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from ..logo import DARK_COLORS
from .markup import Content, Markup, facts, printable, tag

# Should a name ever get into the page as markup, it could still neither run nor fetch anything.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def document(
    verdict: str,
    note: str,
    settings: Mapping[str, Any],
    content: Content,
    terms: Mapping[str, str],
    version: str,
    button: Markup | None = None,
) -> str:
    """A whole page. Its title is the `verdict`, in the sequences that `settings` name."""
    source = _source_name(settings.get("sequences", "in memory"))
    header = tag(
        "div",
        tag("p", "parsimotif", css="brand"),
        tag("h1", verdict, source and [" in ", tag("bdi", source)]),
        tag("p", note, css="note"),
    )
    footer = tag(
        "footer",
        facts(terms.items(), "terms") if terms else None,
        tag("p", f"Made by parsimotif {version}"),
    )
    body = tag("body", tag("main", tag("header", header, button), content, footer))
    title = f"{verdict} in {source}" if source else verdict
    return f'<!doctype html>\n<html lang="en">{_head(title)}\n{body}</html>\n'


def settings_card(settings: Mapping[str, object]) -> Markup:
    """The arguments of the call."""

    def shown(name: str, value: object) -> Markup:
        if value is None:
            return tag("span", "whole peaks" if name == "size" else "default", css="note")
        return tag(
            "bdi", ("no", "yes")[value] if isinstance(value, bool) else printable(str(value))
        )

    rows = [(name, shown(name, value)) for name, value in settings.items()]
    return tag("section", tag("h2", "Settings"), facts(rows, "rows settings"), css="card")


def _head(title: str) -> Markup:
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    recolored = "".join(
        f'svg [{paint}="{light}"]{{{paint}:{dark}}}'
        for light, dark in DARK_COLORS.items()
        for paint in ("fill", "stroke")
    )
    return tag(
        "head",
        Markup(
            '<meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            '<link rel="icon" href="data:,">'
        ),
        tag("title", f"{title} · parsimotif"),
        tag(
            "style", Markup(f"{style}@media screen and (prefers-color-scheme:dark){{{recolored}}}")
        ),
    )


def _source_name(source: str) -> str | None:
    if source == "in memory":
        return None
    return "standard input" if source == "-" else printable(os.path.basename(source))

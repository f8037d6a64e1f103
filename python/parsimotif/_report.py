"""The HTML report of a discovery."""

from html import escape

from .discovered import Discovery


def render(found: Discovery) -> str:
    """The page: the table of motifs, then their logos."""
    logos = "".join(motif.logo() for motif in found)
    return f"<!doctype html><meta charset=utf-8><pre>{escape(repr(found))}</pre>{logos}"

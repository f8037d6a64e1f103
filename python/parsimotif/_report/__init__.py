"""The HTML report of a discovery: one file with no scripts, fonts or links to other files."""

from .page import render

__all__ = ["render"]

"""The HTML reports, each one file with no scripts, fonts or links to other files."""

from .page import render

__all__ = ["render"]

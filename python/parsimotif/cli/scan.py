"""`parsimotif scan`."""

import argparse

SUMMARY = ""
EXAMPLES = ""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's options."""


def run(options: argparse.Namespace) -> int:
    """Runs the command."""
    raise NotImplementedError

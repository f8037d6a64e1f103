"""Start-up times against `import numpy`: `python benchmarks/startup.py`."""

import sys

from common import PARSIMOTIF, print_table, time_command

REPEATS = 20
COMMANDS = {
    "import numpy": [sys.executable, "-c", "import numpy"],
    "import parsimotif": [sys.executable, "-c", "import parsimotif"],
    "from parsimotif import discover": [sys.executable, "-c", "from parsimotif import discover"],
    "parsimotif --help": [*PARSIMOTIF, "--help"],
    "parsimotif discover --help": [*PARSIMOTIF, "discover", "--help"],
}


def main() -> None:
    """Prints the table. The commands take turns, so that a busy moment slows them all alike."""
    rounds = [list(map(time_command, COMMANDS.values())) for _ in range(REPEATS)]
    walls = [min(cost.wall for cost in costs) for costs in zip(*rounds, strict=True)]
    print_table(
        f"Start-up of a new process, least wall time of {REPEATS} runs",
        ["command", "ms", "times `import numpy`"],
        [
            [f"`{name}`", 1000 * wall, wall / walls[0]]
            for name, wall in zip(COMMANDS, walls, strict=True)
        ],
    )


if __name__ == "__main__":
    main()

"""How long rocwise takes to start."""

import subprocess
import sys
from functools import partial

from benchmarks.measure import timed

MOST_SECONDS = 0.3
COMMANDS = {
    "import rocwise": ["-c", "import rocwise"],
    "rocwise --help": ["-m", "rocwise", "--help"],
}


def main() -> bool:
    """The whole process is timed, Python's own start included."""
    print(f"| command | seconds (at most {MOST_SECONDS}) |\n|---|---:|")
    times = []
    for name, arguments in COMMANDS.items():
        start = partial(
            subprocess.run, [sys.executable, *arguments], check=True, capture_output=True
        )
        times.append(timed(start, repeats=9).seconds)
        print(f"| `{name}` | {times[-1]:.2f}{' MISSED' * (times[-1] > MOST_SECONDS)} |")
    return max(times) <= MOST_SECONDS


if __name__ == "__main__":
    sys.exit(not main())

"""What a report was made with."""

import platform
from importlib.metadata import version

from rocwise.reporting.wording import joined


def versions(*also: str) -> dict[str, str]:
    """The versions of everything that can move a result."""
    packages = ("rocwise", "NumPy", "SciPy", "pandas", *also)
    return {name: version(name) for name in packages} | {"Python": platform.python_version()}


def software_sentence(*also: str) -> str:
    """The last sentence of a methods paragraph."""
    ours, *others = (f"{name} {number}" for name, number in versions(*also).items())
    return f"Analyses used {ours}, with {joined(others)}."

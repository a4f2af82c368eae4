"""A report's figures as files, the same bytes on every run."""

import io
import warnings
from pathlib import Path
from typing import Any

from rocwise.core.output import atomic_path
from rocwise.reporting.blocks import Figure

_STYLE: dict[str, Any] = {
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
    "legend.fontsize": 9,
    # Text stays text, so that it can be edited and the reader's fonts cover any script.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "rocwise",
}
_UNDATED: dict[str, Any] = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
    "png": {},
}


def render(figure: Figure, file_format: str) -> bytes:
    """Draw a figure without pyplot, so that it needs no screen and leaves no state behind."""
    import matplotlib.figure
    import matplotlib.style

    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        if file_format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        canvas = matplotlib.figure.Figure(figsize=figure.size, layout="constrained")
        figure.draw(ax=canvas.add_subplot())
        content = io.BytesIO()
        canvas.savefig(content, format=file_format, dpi=300, metadata=_UNDATED[file_format])
    return content.getvalue()


def save(figure: Figure, path: Path) -> None:
    """Write a figure in the format that its path's ending names."""
    with atomic_path(path) as temporary:
        temporary.write_bytes(render(figure, path.suffix[1:]))

"""The methods section: its paragraphs, then the works that they cite."""

from collections.abc import Iterable
from importlib.resources import files
from tomllib import loads

from rocwise.reporting.blocks import Numbered, Paragraph, Section


def methods_section(paragraphs: Iterable[str], *, also_cited: Iterable[str] = ()) -> Section:
    """A work in ``references.toml`` is listed when the text has its key, as in "Holm, 1979"."""
    known = loads((files(__package__) / "references.toml").read_text(encoding="utf-8"))
    texts = [text for text in paragraphs if text]
    cited = {full for short, full in known.items() if any(short in text for text in texts)}
    return Section("Methods", [*map(Paragraph, texts), Numbered(sorted(cited | set(also_cited)))])

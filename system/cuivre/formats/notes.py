"""Tell a note that lists concept ids from an annotator's remark."""

import re

from cuivre.document import Mention

_SEPARATORS = re.compile(r"[\s,;|]+")
_CONCEPT = re.compile(
    r"""
      [A-Z]{1,6}_?\d[\w.+-]*          # C0011849, E11.9, N02BE01, HP_0001250, and misprints of them
    | [A-Za-z][\w.-]*:[A-Z]*\d[\w.-]* # OMIM:604370
    | [a-z]?\d{5,} | \d{3,}-\d        # SNOMED CT, LOINC
    """,
    re.ASCII | re.VERBOSE,
)


def concepts_in(note: str | None) -> tuple[str, ...]:
    """The ids that a note lists; none if anything in it is not shaped like an id."""
    parts = [part for part in _SEPARATORS.split(note or "") if part]
    return tuple(dict.fromkeys(parts)) if all(map(_CONCEPT.fullmatch, parts)) else ()


def remark(mention: Mention) -> str | None:
    """The mention's note, if it is free text."""
    note = mention.note
    return note if note and note.strip() and not concepts_in(note) else None


def concept_note(mention: Mention) -> str | None:
    """The mention's concepts as a note: the annotator's own, stray spaces and all, if it holds."""
    if not mention.concepts:
        return None
    unchanged = concepts_in(mention.note) == mention.concepts
    return mention.note if unchanged else " ".join(mention.concepts)

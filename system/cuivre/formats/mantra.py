"""Read Mantra's dialect of brat, where the type is the CUI and the note names the group."""

import re
from dataclasses import replace

from cuivre.document import Document, Fragment, Mention

_GROUP = re.compile(r"([A-Z]{4})(?:\|[A-Z]{4})*")
_NO_GROUP = "UNKNOWN"


def detect(document: Document) -> bool:
    mentions = document.mentions
    return all(re.fullmatch(r"C\d{7}", m.label) for m in mentions) and any(
        (m.note or "").startswith(f'"{m.label}"') for m in mentions
    )


def translate(document: Document) -> Document:
    """Label each mention with its semantic group, and merge those that differ only in CUI."""
    merged: dict[tuple[str, tuple[Fragment, ...]], Mention] = {}
    for mention in document.mentions:
        label = _group(mention.note or "")
        blank = replace(mention, label=label, concepts=(), note=None)
        first = merged.get((label, mention.fragments), blank)
        concepts = tuple(dict.fromkeys([*first.concepts, mention.label]))
        merged[label, mention.fragments] = replace(first, concepts=concepts)
    return document.with_mentions(merged.values())


def _group(note: str) -> str:
    fields = re.findall(r'"([^"]*)"', note)[2:]  # after the CUI and the name, in any order
    return next((group[1] for group in map(_GROUP.fullmatch, reversed(fields)) if group), _NO_GROUP)

"""Say which concept ids are malformed."""

import re
from collections.abc import Iterator

from cuivre.document import Document
from cuivre.errors import CuivreError
from cuivre.formats.notes import remark
from cuivre_eval.places import Finding

CUI = r"C\d{7}"


def malformed_concepts(document: Document, id_pattern: str) -> Iterator[Finding]:
    """The ids that do not match, and the notes that stand where an id would."""
    try:
        valid = re.compile(id_pattern, re.ASCII).fullmatch
    except re.error as error:
        raise CuivreError(f'"{id_pattern}" is not a regular expression: {error}') from error
    kind = "CUI (C and seven digits)" if id_pattern == CUI else f"id ({id_pattern})"
    for mention in document.mentions:
        note = None if mention.concepts else remark(mention)
        for concept in [note] if note else mention.concepts:
            if note or not valid(concept):
                message = f'"{concept}" is not a well-formed {kind}'
                yield Finding(message, document.id, mention, concept)

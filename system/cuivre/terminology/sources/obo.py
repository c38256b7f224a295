"""Read the terms of an OBO ontology, with their translations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from cuivre.errors import CuivreError
from cuivre.formats import sources
from cuivre.terminology.records import ENGLISH, Pair, Record, Source, Standing, Term
from cuivre.terminology.sources.conventions import (
    OWN_IDS,
    Selection,
    default_labels,
    origin_of,
    stated_language,
)
from cuivre.terminology.sources.translations import Translation

_PREFIXES = {"UMLS_CUI": "UMLS", "MSH": "MESH"}
_BARE = ("UMLS", "MESH")
"""Corpora write these ids without their prefix."""
_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)\s*([^\s\[{]*)')
_UNQUOTED = re.compile(r"((?:[^\\]|\\.)*?)(?:\s+\{[^{}]*=[^{}]*\})?(?:\s+!.*)?")
_LICENCE = re.compile(r'\S*license\s+"?([^"\s]+)')


@dataclass
class _Stanza:
    line: int
    id: str = ""
    name: str = ""
    synonyms: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    obsolete: bool = False


def read_ontology(
    source: Source,
    path: Path,
    translations: Mapping[str, Sequence[Translation]],
    selection: Selection,
) -> Iterator[Record]:
    """The live terms' names and exact synonyms, under the ids that `selection` asks for.

    A term with no such id still gives its translations, which may lead to another source's name.
    """
    header, stanzas = _parse(path)
    name = header.get("ontology", path.stem).removesuffix(".obo")
    origin = origin_of(source, name, header.get("data-version", ""), header.get("licence", ""))
    labels = default_labels(source, name)
    language = stated_language(source.language or ENGLISH, path)
    for stanza in stanzas:
        if stanza.obsolete or not stanza.name:
            continue
        translated = translations.get(stanza.id, [])
        names = [
            Translation(stanza.name, language, Standing.PREFERRED),
            *(Translation(synonym, language, Standing.SYNONYM) for synonym in stanza.synonyms),
            *translated,
        ]
        concepts = _concepts(stanza, selection.ids)
        for concept in concepts:
            for text, its_language, standing in names:
                yield Term(text, concept, labels, its_language, standing, origin)
        if not concepts and language == ENGLISH:
            yield from (Pair(t.text, stanza.name, t.language, origin) for t in translated)


def _concepts(stanza: _Stanza, ids: str) -> list[str]:
    if ids == OWN_IDS:
        return [stanza.id]
    concepts = []
    for reference in (stanza.id, *stanza.references):
        prefix, _, code = reference.partition(":")
        if code and _PREFIXES.get(prefix.upper(), prefix.upper()) == ids:
            concepts.append(code if ids in _BARE else reference)
    return list(dict.fromkeys(concepts))


def _parse(path: Path) -> tuple[dict[str, str], list[_Stanza]]:
    header: dict[str, str] = {}
    stanzas: list[_Stanza] = []
    section = ""
    lines = sources.Source(PurePosixPath(path.name), path).lines(None)
    for number, line in enumerate(map(str.strip, lines), 1):
        tag, colon, value = line.partition(":")
        if line.startswith("["):
            section = line
            if section == "[Term]":
                stanzas.append(_Stanza(number))
        elif not line or line.startswith("!"):
            continue
        elif not colon:
            raise CuivreError('a line of OBO has the form "tag: value"', path, number)
        elif section == "[Term]":
            _take(stanzas[-1], tag, value.strip(), path, number)
        elif not section:
            licence = _LICENCE.match(value.strip()) if tag == "property_value" else None
            header.update({"licence": licence[1]} if licence else {tag: value.strip()})
    for stanza in stanzas:
        if not stanza.id:
            raise CuivreError("the term has no id", path, stanza.line)
    return header, stanzas


def _take(stanza: _Stanza, tag: str, value: str, path: Path, line: int) -> None:
    match tag:
        case "id":
            stanza.id = _unquoted(value)
        case "name":
            stanza.name = _unquoted(value)
        case "is_obsolete":
            stanza.obsolete = _unquoted(value) == "true"
        case "xref":
            stanza.references += value.split()[:1]
        case "synonym":
            synonym = _SYNONYM.match(value)
            if not synonym:
                raise CuivreError("a synonym's text goes between double quotes", path, line)
            text, scope, kind = synonym.groups()
            if scope == "EXACT" and kind.lower() not in ("obsolete_synonym", "deprecated"):
                stanza.synonyms.append(_unescape(text))


def _unquoted(value: str) -> str:
    """A value without its trailing {modifiers} and ! comment."""
    plain = _UNQUOTED.fullmatch(value)
    return _unescape(plain[1] if plain else value)


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: " " if match[1] in "ntW" else match[1], text)

"""Translate mentions into English offline, from word lists and the pack's regularities."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, Protocol

from pydantic import Field

from cuivre.pack import Pack
from cuivre.settings import Settings
from cuivre.terminology import Terminology
from cuivre.terminology.ragged import find
from cuivre.terminology.stems import stem, stems_of, words_of
from cuivre.terminology.vocabulary import as_stems
from cuivre.text.keys import fold

_RULES = "translation.toml"
_SHORTEST_ROOT = 3
_MOST_PHRASES = 3

# How far each kind of evidence is trusted, as a similarity.
_INFLECTED = 0.98
_GLOSSED = 0.96
_REGULAR = 0.92
_LISTED = 0.9
_PER_OTHER_SENSE = 0.015
_ALIGNED, _PER_STRENGTH = 0.55, 0.6


class Translator(Protocol):
    def translate(self, texts: Sequence[str]) -> list[str]:
        """Each text in English."""


class Rules(Settings):
    """The keys of a pack's translation.toml."""

    head_first: bool = False
    joiners: tuple[str, ...] = ()
    inflections: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    endings: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    words: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class _Sense(NamedTuple):
    english: str
    similarity: float


class RuleTranslator:
    """Gives one English string for a text, or for a search every sense of each word."""

    def __init__(self, pack: Pack, terminology: Terminology | None) -> None:
        rules = Rules.parse(pack.table(_RULES), pack.folder / _RULES)
        self._language, self._stop_words = pack.language, pack.stop_words
        self._terminology = terminology
        self._head_first = rules.head_first
        self._joiners = frozenset(map(fold, rules.joiners))
        self._inflections, self._endings = _Endings(rules.inflections), _Endings(rules.endings)
        self._glosses: dict[bytes, list[str]] = {}
        for word, english in rules.words.items():
            self._glosses.setdefault(b" ".join(stems_of(word)), []).extend(map(str.lower, english))

    def translate(self, texts: Sequence[str]) -> list[str]:
        """Each text as a listed phrase, or else word by word in English order."""
        phrases = [words_of(text) for text in texts]
        words = list(dict.fromkeys(word for phrase in phrases for word in phrase))
        english = dict(zip(words, self._best_senses(words), strict=True))
        return [
            listed[0]
            if listed and len(phrase) > 1
            else " ".join(english[word] for word in self._in_english_order(phrase)) or text
            for text, phrase, listed in zip(texts, phrases, self.phrases(phrases), strict=True)
        ]

    def phrases(self, phrases: Sequence[Sequence[str]]) -> list[list[str]]:
        """The listed translations of whole phrases that a search word by word would miss."""
        keys = [b" ".join(map(stem, phrase)) for phrase in phrases]
        listed = self._listed(keys)
        return [
            [
                english
                for english in (*self._glosses.get(key, ()), *listed.get(key, ()))
                if len(phrase) > 1 or not english.isalnum()
            ][:_MOST_PHRASES]
            for phrase, key in zip(phrases, keys, strict=True)
        ]

    def equivalents(self, words: Sequence[str]) -> Iterator[Sequence[tuple[bytes, float]]]:
        """For each folded word, the stems of its base forms and translations."""
        forms = [self._forms(word) for word in words]
        keys = [key for keys in forms for key in keys]
        listed = self._listed(keys)
        aligned = self._terminology.alignments(keys, self._language) if self._terminology else {}
        for word, keys in zip(words, forms, strict=True):
            found = dict.fromkeys(keys[1:], _INFLECTED)
            for english, similarity in self._senses(word, keys, listed):
                if english.isalnum():
                    found[stem(english)] = max(similarity, found.get(stem(english), 0))
            for key in keys:
                for other, strength in aligned.get(key, ()):
                    alone = min(_ALIGNED + _PER_STRENGTH * strength, _LISTED)
                    found[other] = max(found[other], _GLOSSED) if other in found else alone
            yield list(found.items())

    def _forms(self, word: str) -> list[bytes]:
        """The word's stem, and then those of the base forms that it may have."""
        return [stem(word), *map(stem, self._inflections.rewrite(word))]

    def _senses(
        self, word: str, forms: Sequence[bytes], listed: Mapping[bytes, Sequence[str]]
    ) -> Iterator[_Sense]:
        for form in forms:
            for english in self._glosses.get(form, ()):
                yield _Sense(english, _GLOSSED)
            senses = listed.get(form, ())
            similarity = _LISTED - _PER_OTHER_SENSE * min(len(senses) - 1, 10)
            for english in senses:
                yield _Sense(english, similarity)
        for english in self._endings.rewrite(word):
            yield _Sense(english, _REGULAR)

    def _best_senses(self, words: Sequence[str]) -> Iterator[str]:
        """A glossed sense, else the best that the terminology uses, else the best listed one."""
        forms = [self._forms(word) for word in words]
        listed = self._listed([key for keys in forms for key in keys])
        for word, keys, equivalents in zip(words, forms, self.equivalents(words), strict=True):
            senses = [*self._senses(word, keys, listed), _Sense(word, _REGULAR)]
            strengths = dict(equivalents)
            in_use = self._in_use([sense.english for sense in senses])
            is_listed = {english for key in keys for english in listed.get(key, ())}
            ranks = [
                (
                    similarity == _GLOSSED,
                    similarity == _GLOSSED or used,
                    similarity == _GLOSSED or english in is_listed,
                    similarity if similarity == _GLOSSED else strengths.get(stem(english), 0),
                )
                for (english, similarity), used in zip(senses, in_use, strict=True)
            ]
            yield senses[ranks.index(max(ranks))].english

    def _in_use(self, words: Sequence[str]) -> list[bool]:
        if not self._terminology:
            return [False] * len(words)
        stems = self._terminology.arrays.table.vocabulary.stems
        return [number >= 0 for number in find(stems, as_stems(map(stem, words))).tolist()]

    def _listed(self, keys: Sequence[bytes]) -> dict[bytes, list[str]]:
        found = self._terminology.translations(keys, self._language) if self._terminology else {}
        return {key: [english.lower() for _, english in rows] for key, rows in found.items()}

    def _in_english_order(self, words: Sequence[str]) -> Iterator[str]:
        """Each run between prepositions reversed, with a code still after its noun."""
        last = len(words) - 1
        kept = [(w, i < last and w in self._stop_words) for i, w in enumerate(words)
                if i == last or w not in self._joiners]  # fmt: skip
        for is_stop, run in groupby(kept, key=lambda item: item[1]):
            units: list[list[str]] = []
            for word, _ in run:
                if units and (len(word) < _SHORTEST_ROOT or not word.isalpha()):
                    units[-1].append(word)
                else:
                    units.append([word])
            for unit in reversed(units) if self._head_first and not is_stop else units:
                yield from unit


class _Endings:
    """Rules that replace the end of a word, singular or plural."""

    def __init__(self, rules: Mapping[str, Sequence[str]]) -> None:
        self._rules: dict[str, list[str]] = {}
        for ending, others in rules.items():
            self._rules.setdefault(fold(ending), []).extend(map(fold, others))
        self._lengths = sorted({len(ending) for ending in self._rules}, reverse=True)

    def rewrite(self, word: str) -> list[str]:
        """The word under each rule that fits, longest ending first."""
        word = word.removesuffix("s")
        return [
            word[:-length] + other
            for length in self._lengths
            if len(word) - length >= _SHORTEST_ROOT
            for other in self._rules.get(word[-length:], ())
        ]

"""Assemble the linker that the settings describe, and put its answers on mentions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from cuivre.document import Document
from cuivre.linking import services
from cuivre.linking.answers import Route
from cuivre.linking.consent import check_consent
from cuivre.linking.first_hit import FirstHit
from cuivre.linking.learning import learn
from cuivre.linking.ranked import Ranked, Tools
from cuivre.linking.readings import Reader
from cuivre.linking.settings import LinkerSettings
from cuivre.linking.translation import RuleTranslator, Translator
from cuivre.pack import Pack
from cuivre.terminology import Terminology
from cuivre.terminology.records import ENGLISH


class Linker:
    """Gives concepts to mentions, and changes nothing else of them."""

    def __init__(self, route: Route | None, unconfirmed: LinkerSettings | None = None) -> None:
        """`unconfirmed` are settings that came from a saved model, not from whoever runs it."""
        self._route = route
        self._unconfirmed = unconfirmed

    @classmethod
    def train(
        cls,
        documents: Sequence[Document],
        groups: Sequence[str],
        settings: LinkerSettings,
        pack: Pack,
        terminology: Terminology | None,
        *,
        seed: int,
        jobs: int,
    ) -> Self:
        """Learn from the mentions that have concepts, if any do; a fold never parts a group."""
        if settings.finder != "index":
            return cls(_first_hit(settings, pack, terminology))
        ranked = learn(documents, groups, _tools(settings, pack, terminology), seed, jobs)
        return cls(ranked if ranked.knows_concepts else None)

    @classmethod
    def load(
        cls, folder: Path, settings: LinkerSettings, pack: Pack, terminology: Terminology | None
    ) -> Self:
        """Open what `save` wrote. It sends text nowhere until the environment allows it."""
        if settings.finder != "index":
            return cls(_first_hit(settings, pack, terminology), settings)
        if not Ranked.is_saved_in(folder):
            return cls(None)
        return cls(Ranked.load(folder, _tools(settings, pack, terminology)), settings)

    def save(self, folder: Path) -> None:
        if self._route:
            self._route.save(folder)

    def link(self, documents: Sequence[Document]) -> list[Document]:
        """The documents with new concepts; a linker that knows no concept leaves them as they are."""
        if not self._route:
            return list(documents)
        if self._unconfirmed:
            check_consent(self._unconfirmed)
        linked = []
        for document, answers in zip(documents, self._route.answer(documents), strict=True):
            mentions = (
                replace(mention, concepts=concepts, candidates=candidates)
                for mention, (concepts, candidates) in zip(document.mentions, answers, strict=True)
            )
            linked.append(replace(document, mentions=tuple(mentions)))
        return linked


def _tools(settings: LinkerSettings, pack: Pack, terminology: Terminology | None) -> Tools:
    rules = None if settings.translator == "none" else RuleTranslator(pack, terminology)
    reader = Reader(pack, rules, _machine_translator(settings, pack))
    return Tools(settings, reader, terminology, pack.language)


def _first_hit(settings: LinkerSettings, pack: Pack, terminology: Terminology | None) -> FirstHit:
    if settings.translator == "rules" and pack.language != ENGLISH:
        return FirstHit(settings, RuleTranslator(pack, terminology))
    return FirstHit(settings, _machine_translator(settings, pack))


def _machine_translator(settings: LinkerSettings, pack: Pack) -> Translator | None:
    if settings.translator in ("rules", "none") or pack.language == ENGLISH:
        return None
    url, model = settings.translator_url, settings.translator_model
    return services.translator(settings.translator, source=pack.language, url=url, model=model)

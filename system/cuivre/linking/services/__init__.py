"""The translators and concept finders that lie outside Cuivre, each behind a cache on disk."""

from collections.abc import Sequence
from dataclasses import dataclass

from cuivre.errors import CuivreError, unknown
from cuivre.linking.services.cache import Service, answers

TRANSLATORS = ("google", "libretranslate", "marian")
CONCEPT_FINDERS = ("metamap", "uts")


@dataclass(frozen=True)
class CachedTranslator:
    service: Service

    def translate(self, texts: Sequence[str]) -> list[str]:
        """Each text in English, or as it is if the translation is empty."""
        translations = answers(self.service, texts)
        return [english or text for text, english in zip(texts, translations, strict=True)]


@dataclass(frozen=True)
class CachedFinder:
    service: Service

    def find(self, texts: Sequence[str]) -> list[str | None]:
        """The CUI of the first hit for each English text."""
        return [concept or None for concept in answers(self.service, texts)]


def translator(
    name: str, *, source: str, url: str | None = None, model: str | None = None
) -> CachedTranslator:
    """The translator from the language `source` into English. Making it contacts nothing."""
    match name:
        case "google":
            from cuivre.linking.services.google import Google

            return CachedTranslator(Google(source, url))
        case "libretranslate":
            from cuivre.linking.services.libretranslate import LibreTranslate

            return CachedTranslator(LibreTranslate(source, url))
        case "marian":
            from cuivre.linking.services.marian import Marian

            return CachedTranslator(Marian(source, model))
    raise CuivreError(unknown("translator", name, TRANSLATORS))


def concept_finder(
    name: str, *, url: str | None = None, program: str | None = None, release: str = "current"
) -> CachedFinder:
    """MetaMap run as `program`, or a `release` of the UMLS at `url`. Making it contacts nothing."""
    match name:
        case "metamap":
            from cuivre.linking.services.metamap import MetaMap

            return CachedFinder(MetaMap(program))
        case "uts":
            from cuivre.linking.services.uts import Uts

            return CachedFinder(Uts(url, release))
    raise CuivreError(unknown("concept finder", name, CONCEPT_FINDERS))

"""The linker's settings."""

from typing import Literal

from pydantic import Field

from cuivre.settings import Settings


class LinkerSettings(Settings):
    id_pattern: str | None = None
    translator: Literal["rules", "none", "marian", "google", "libretranslate"] = "rules"
    translator_url: str | None = None
    translator_model: str | None = None
    finder: Literal["index", "metamap", "uts"] = "index"
    finder_url: str | None = None
    finder_program: str | None = None
    encoder: str | None = None
    threshold: float | None = Field(default=None, ge=0, le=1)
    runners_up: int = Field(default=0, ge=0)

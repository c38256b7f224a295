"""Train, save, load and apply the linker."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from cuivre.document import Document
from cuivre.linking.settings import LinkerSettings
from cuivre.pack import Pack
from cuivre.terminology import Terminology
from cuivre.text.keys import lookup_key


class Linker:
    def __init__(self, memory: dict[str, str]) -> None:
        self._memory = memory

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
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for document in documents:
            for mention in document.mentions:
                for concept in mention.concepts:
                    if re.fullmatch(settings.id_pattern or ".+", concept):
                        counts[lookup_key(mention.text)][concept] += 1
        return cls({key: found.most_common(1)[0][0] for key, found in counts.items()})

    @classmethod
    def load(
        cls, folder: Path, settings: LinkerSettings, pack: Pack, terminology: Terminology | None
    ) -> Self:
        return cls(json.loads((folder / "memory.json").read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / "memory.json").write_text(json.dumps(self._memory))

    def link(self, documents: Sequence[Document]) -> list[Document]:
        if not self._memory:
            return list(documents)
        linked = []
        for document in documents:
            found = [self._memory.get(lookup_key(m.text)) for m in document.mentions]
            mentions = tuple(
                replace(m, concepts=(concept,) if concept else ())
                for m, concept in zip(document.mentions, found, strict=True)
            )
            linked.append(replace(document, mentions=mentions))
        return linked

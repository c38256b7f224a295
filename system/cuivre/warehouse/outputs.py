"""Where a job's results go: a table of mentions, or annotated documents."""

import json
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from cuivre.document import Document
from cuivre.errors import CuivreError, unknown
from cuivre.files import replacing
from cuivre.formats import write
from cuivre.formats.detection import WRITERS
from cuivre.formats.jsonl import mention_of, record_of
from cuivre.formats.writing import check_free, output_format
from cuivre.warehouse import rows


@dataclass(frozen=True)
class Output:
    path: Path
    format: str
    texts: bool
    overwrite: bool

    @classmethod
    def at(cls, path: Path, format: str | None, *, texts: bool, overwrite: bool) -> Self:
        """Choose the format, and refuse now what would be refused after hours of work."""
        suffix = "" if path.is_dir() else path.suffix.lower().removeprefix(".")
        known = {"brat", *rows.FORMATS, *WRITERS}
        if format is not None and format not in known:
            raise CuivreError(unknown("output format", format, known))
        format = format or {"ndjson": "jsonl"}.get(
            suffix, suffix if suffix in rows.FORMATS else None
        )
        if format not in rows.FORMATS:
            format = output_format(path, format)
        if format != "brat" and path.is_dir():
            raise CuivreError("a folder of that name is in the way", path)
        if texts and format != "brat":
            raise CuivreError("--with-texts is for a folder of brat files", path)
        taken = format != "brat" and path.is_file() and path.stat().st_size and not overwrite
        if taken and not (format in rows.FORMATS and rows.is_table_of_mentions(path)):
            raise CuivreError(
                "it is already there; choose another --out, or pass --overwrite", path
            )
        return cls(path, format, texts, overwrite)

    @property
    def is_table(self) -> bool:
        return self.format in rows.FORMATS

    def encode(
        self, documents: Sequence[Document], concept_name: Callable[[str], str | None]
    ) -> bytes:
        """What `finish` needs of a batch."""
        items: list[Any] = []
        for document in documents:
            if self.is_table:
                items += rows.rows_of(document, concept_name)
                continue
            if self.format == "brat" and not self.overwrite:
                check_free(document, self.path, self.texts)
            items.append((document.id, document.text, list(map(record_of, document.mentions))))
        return zlib.compress(json.dumps(items).encode(), 1)

    def finish(self, batches: Iterable[bytes]) -> dict[str, int]:
        """Write the whole output, and return the counts of what its format could not hold."""
        items = (item for batch in batches for item in json.loads(zlib.decompress(batch)))
        if self.is_table:
            with replacing(self.path) as draft, draft.open("wb") as file:
                rows.write_rows(map(rows.Row._make, items), file, self.format)
            return {}
        documents = (
            Document(name, text, (*map(mention_of, found),)) for name, text, found in items
        )
        return write(
            documents, self.path, format=self.format, texts=self.texts, overwrite=self.overwrite
        )

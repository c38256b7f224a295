"""A spaCy component that puts a model's mentions in `doc.spans`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import tee

import cuivre
from cuivre.errors import needs_extra

with needs_extra("spacy", "the spaCy component"):
    from spacy.language import Language
    from spacy.tokens import Doc, SpanGroup

_DEFAULTS = {"spans_key": "cuivre", "threshold": None, "link": True, "terminology": None}


def make_component(
    nlp: Language,
    name: str,
    model: str,
    spans_key: str,
    threshold: float | None,
    link: bool,
    terminology: str | None,
) -> "_Component":
    """What `nlp.add_pipe("cuivre", config={"model": FOLDER})` calls."""
    return _Component(cuivre.load(model, terminology=terminology), spans_key, threshold, link)


# spaCy finds a factory by importing its entry point, which must register it.
Language.factory("cuivre", default_config=_DEFAULTS, assigns=["doc.spans"], func=make_component)


@dataclass(frozen=True)
class _Component:
    model: "cuivre.Model"
    spans_key: str
    threshold: float | None
    link: bool

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        """Annotate a stream; the model makes its own batches, by length of text."""
        docs, ahead = tee(docs)
        found = self.model.pipe((d.text for d in ahead), threshold=self.threshold, link=self.link)
        for doc, document in zip(docs, found, strict=True):
            mentions = document.mentions
            spans = [
                doc.char_span(
                    m.start, m.end, m.label, [*m.concepts, ""][0], alignment_mode="expand"
                )
                for m in mentions
            ]
            # A span is whole tokens with no gap, so the exact offsets go beside it.
            details = {
                "scores": [mention.confidence for mention in mentions],
                "fragments": [list(map(list, mention.fragments)) for mention in mentions],
            }
            doc.spans[self.spans_key] = SpanGroup(doc, attrs=details, spans=spans)
            yield doc

"""The peer in speed benchmarks: spaCy's span categoriser with its stock efficiency settings."""

import io
from collections.abc import Sequence
from pathlib import Path

import spacy
from spacy.cli.init_config import init_config
from spacy.tokens import DocBin
from spacy.training.initialize import init_nlp
from spacy.training.loop import train as train_pipeline

from cuivre import Document

STEPS = 3000


def train(documents: Sequence[Document], lang: str, folder: Path):
    """Train on one example a line, with one token evaluation so that only training is timed."""
    blank = spacy.blank(lang)
    lines = [line for document in documents for line in _lines(blank, document)]
    DocBin(docs=lines).to_disk(folder / "train.spacy")
    DocBin(docs=lines[:10]).to_disk(folder / "dev.spacy")
    config = init_config(lang=lang, pipeline=["spancat"], optimize="efficiency")
    config["paths"] |= {"train": str(folder / "train.spacy"), "dev": str(folder / "dev.spacy")}
    config["training"] |= {"max_steps": STEPS, "eval_frequency": STEPS, "patience": 0}
    nlp = init_nlp(config)
    train_pipeline(nlp, stdout=io.StringIO())
    return nlp


def _lines(blank, document: Document):
    start = 0
    for line in document.text.splitlines(keepends=True):
        doc = blank(line.rstrip())
        inside = (m for m in document.mentions if len(m.fragments) == 1 and m.start >= start)
        spans = (doc.char_span(m.start - start, m.end - start, m.label) for m in inside)
        doc.spans["sc"] = [span for span in spans if span is not None]
        start += len(line)
        if len(doc):
            yield doc

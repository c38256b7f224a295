"""Give tokens their universal part-of-speech tags, with stanza or spaCy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from cuivre.errors import CuivreError, needs_extra
from cuivre.text.tokens import Tokens

_Tag = Callable[[list[list[str]]], list[str]]
"""From sentences of words to the tags of all those words, in order."""

_LONGEST_SENTENCE = 200
_SENTENCES_AT_ONCE = 500


def load_tagger(spec: str, language: str) -> "Tagger":
    """Load `stanza`, `stanza:FOLDER` or `spacy:PIPELINE` from this machine, never the network."""
    library, _, place = spec.partition(":")
    if library == "stanza":
        return Tagger(_stanza(language, place))
    if library == "spacy" and place:
        return Tagger(_spacy(place))
    raise CuivreError(f'unknown POS tagger "{spec}"; give stanza, stanza:FOLDER or spacy:PIPELINE')


@dataclass(frozen=True)
class Tagger:
    """A library's tagger, applied to Cuivre's own tokens and sentences."""

    _tag: _Tag

    def tag(self, texts: Sequence[Tokens]) -> list[Tokens]:
        """The same texts, with `pos` filled."""
        tags = self._stream(
            tokens.words[start : min(start + _LONGEST_SENTENCE, stop)]
            for tokens in texts
            for first, stop in tokens.sentences()
            for start in range(first, stop, _LONGEST_SENTENCE)
        )
        return [replace(tokens, pos=list(islice(tags, len(tokens)))) for tokens in texts]

    def _stream(self, sentences: Iterator[list[str]]) -> Iterator[str]:
        while batch := list(islice(sentences, _SENTENCES_AT_ONCE)):
            yield from self._tag(batch)


def _stanza(language: str, folder: str) -> _Tag:
    with needs_extra("stanza", "POS tagging with stanza"):
        import stanza

    pipeline = partial(stanza.Pipeline, dir=str(Path(folder))) if folder else stanza.Pipeline
    try:
        nlp = pipeline(
            language,
            processors="tokenize,pos",
            tokenize_pretokenized=True,
            download_method=None,
            use_gpu=False,
            logging_level="ERROR",
        )
    except Exception as error:  # torch raises errors of many kinds on a damaged file
        where = f", model_dir={folder!r}" if folder else ""
        raise CuivreError(
            f'stanza has no usable POS model for "{language}" in {folder or "its cache"}; '
            f"get it in Python with stanza.download({language!r}{where})"
        ) from error
    return lambda sentences: [word.upos or "X" for word in nlp(sentences).iter_words()]


def _spacy(name: str) -> _Tag:
    with needs_extra("spacy", "POS tagging with spaCy"):
        import spacy
        from spacy.tokens import Doc

    try:
        nlp = spacy.load(name, exclude=["parser", "senter", "ner", "lemmatizer"])
    except OSError as error:
        raise CuivreError(
            f'spaCy has no pipeline "{name}"; give its folder, '
            f"or run python -m spacy download {name}"
        ) from error
    if not {"tagger", "morphologizer"} & set(nlp.pipe_names):
        raise CuivreError(f'the spaCy pipeline "{name}" has no tagger; choose one that has')

    def tag(sentences: list[list[str]]) -> list[str]:
        documents = nlp.pipe((Doc(nlp.vocab, words) for words in sentences), batch_size=64)
        return [token.pos_ or token.tag_ or "X" for document in documents for token in document]

    return tag

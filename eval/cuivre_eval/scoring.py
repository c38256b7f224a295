"""Score a run against the gold, per label and overall."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cuivre.document import Document
from cuivre.errors import CuivreError
from cuivre.version import __version__
from cuivre_eval.measures import MEASURES, Counts, Mentions, by_label, measure_named
from cuivre_eval.pairing import Source, answers, fingerprint, gold_documents

if TYPE_CHECKING:
    from pandas import DataFrame

OVERALL = "Overall"

_FIELDS = ("tp", "fp", "fn", "precision", "recall", "f1")


def score(gold: Source, run: Source, *, measures: Iterable[str] | None = None) -> "Scores":
    """Score documents, or the corpora at two paths, under `measures` or else every one."""
    documents = gold_documents(gold)
    counts = tally(documents, answers(documents, run), measures or MEASURES)
    return Scores({name: summed(rows) for name, rows in counts.items()}, fingerprint(documents))


class Scores(Mapping[str, Mapping[str, Counts]]):
    """By measure, then by label or "Overall", the counts: `scores["entities_exact"]["Overall"]`."""

    def __init__(self, tables: Mapping[str, Mapping[str, Counts]], gold_hash: str) -> None:
        self._tables = tables
        self._gold_hash = gold_hash

    def __getitem__(self, measure: str) -> Mapping[str, Counts]:
        return self._tables[measure]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        overall = (f"{name}={table[OVERALL].f1:.3f}" for name, table in self.items())
        return f"<Scores, F1: {', '.join(overall)}>"

    def signature(self, measure: str = "entities_exact") -> str:
        """What to quote beside a score: two are comparable when their signatures are equal."""
        return signature(measure, self._gold_hash)

    def to_dict(self) -> dict[str, Any]:
        """What `cuivre score --json` prints."""
        tables = {
            name: {label: _values(counts) for label, counts in table.items()}
            for name, table in self.items()
        }
        return tables | {"signatures": {name: self.signature(name) for name in self}}

    def to_frame(self) -> "DataFrame":
        """A pandas table with a row for each measure and label."""
        from pandas import DataFrame

        return DataFrame(
            {"measure": name, "label": label, **_values(counts), "signature": self.signature(name)}
            for name, table in self.items()
            for label, counts in table.items()
        )


def signature(measure: str, gold_hash: str) -> str:
    return f"{measure}|gold:{gold_hash}|cuivre:{__version__}"


def tally(
    gold: Sequence[Document], run: Sequence[Mentions], measures: Iterable[str]
) -> dict[str, list[dict[str, Counts]]]:
    """By measure, each annotated document's counts by label; by "Overall" if it has no labels."""
    chosen = {name: measure_named(name) for name in measures}
    rows: dict[str, list[dict[str, Counts]]] = {name: [] for name in chosen}
    for document, mentions in zip((d for d in gold if d.annotated), run, strict=True):
        labelled = by_label(document.mentions, mentions)
        if OVERALL in labelled:
            message = f'"{OVERALL}" names the sum of the labels; rename that label with --relabel'
            raise CuivreError(message, document.id)
        whole = {OVERALL: (document.mentions, mentions)}
        for name, measure in chosen.items():
            parts = labelled if measure.labelled else whole
            rows[name].append({label: measure.counts(*sides) for label, sides in parts.items()})
    return rows


def total(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def summed(rows: Iterable[Mapping[str, Counts]]) -> dict[str, Counts]:
    columns = defaultdict(list)
    for row in rows:
        for label, counts in row.items():
            columns[label].append(counts)
    table = {label: total(columns[label]) for label in sorted(columns)}
    return table | {OVERALL: total(table.values())}


def _values(counts: Counts) -> dict[str, float]:
    return {field: getattr(counts, field) for field in _FIELDS}

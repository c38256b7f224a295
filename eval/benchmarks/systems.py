"""Put the four systems side by side on QUAERO, each on one core.

python eval/benchmarks/systems.py [SYSTEM | MODEL]...

A saved model is measured without training it, which spares `accurate` a second training.
"""

import os
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cuivre
import cuivre_eval
from corpora import build_open_index, corpus
from cuivre.recognition.systems import SYSTEMS
from fast_speed import alone, words_a_second


def main() -> None:
    print("System | Entities | With CUIs | Training, CPU s | Words a CPU s | With linking")
    with TemporaryDirectory() as scratch:
        index = build_open_index(Path(scratch, "index"))
        for name in sys.argv[1:] or SYSTEMS:
            folder = Path(scratch, name) if name in SYSTEMS else Path(name)
            seconds = f"{alone(train, name, index, folder):.0f}" if name in SYSTEMS else ""
            speeds = (
                median(alone(speed, folder, index, link) for _ in range(3))
                for link in (False, True)
            )
            cells = *scores(folder, index), seconds, *(f"{speed:,.0f}" for speed in speeds)
            print(name, *cells, sep=" | ", flush=True)


def train(system: str, index: Path, folder: Path) -> float:
    """The CPU time includes that of child processes, in which CRF++ trains."""
    quaero, began = corpus("quaero"), sum(os.times()[:4])
    model = cuivre.train(quaero.train, system=system, terminology=index, jobs=1, **quaero.settings)
    model.save(folder)
    return sum(os.times()[:4]) - began


def speed(folder: Path, index: Path, link: bool) -> float:
    model = cuivre.load(folder, terminology=index)
    return words_a_second(lambda texts: model.pipe(texts, link=link))


def scores(folder: Path, index: Path) -> list[str]:
    model = cuivre.load(folder, terminology=index)
    genres = [
        cuivre_eval.score(gold, list(model.pipe(gold))) for gold in corpus("quaero").dev.values()
    ]
    return [
        " / ".join(f"{genre[measure]['Overall'].f1:.3f}" for genre in genres)
        for measure in ("entities_exact", "concepts_exact")
    ]


if __name__ == "__main__":
    main()

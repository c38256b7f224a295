"""Build an index from a generated MRCONSO of 5 million rows, open it, and link with it.

Each generated concept takes the English and French names of a real one, with a word of its own
added to each. Every step runs in a fresh process on one thread. Usage: terminology_scale.py [ROWS]
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import cuivre
from corpora import LEAFLET, build_open_index, data
from cuivre import Document, Mention
from cuivre.folds import group_of
from cuivre.linking import Linker, LinkerSettings
from cuivre.pack import Pack
from cuivre.terminology import Terminology
from cuivre.terminology.sources.conventions import semantic_groups

COINED_WORDS = 600_000
PROBES = 2000
SOURCES = {"en": ("ENG", "MSH", "SNOMEDCT_US", "NCI", "MDR"), "fr": ("FRE", "MSHFRE", "MDRFRE")}


def main(rows: int) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build_open_index(folder / "open")
        command = [sys.executable, "-m", "cuivre", "terminology", "build", folder / "META"]
        steps = {"generate": [folder, str(rows)], "split": [folder]}
        took = {name: measure(sys.executable, __file__, name, *steps[name]) for name in steps}
        took["build"] = measure(*command, "--out", folder / "index")
        for name in ("train", "link"):
            took[name] = measure(sys.executable, __file__, name, folder)
        facts = json.loads((folder / "facts.json").read_text())
        size = sum(path.stat().st_size for path in (folder / "index").iterdir())
    print(f"{rows:,} rows; {facts['size']}; {size / 1e6:,.0f} MB on disk\n")
    print("| Process | CPU seconds | Times reading the file | Peak MB |\n|---|--:|--:|--:|")
    for name, title in {
        "split": "Reading MRCONSO and splitting its rows in Python",
        "build": "`cuivre terminology build`",
        "train": "Training the linker on QUAERO",
        "link": "Opening the index and linking all the mentions below",
    }.items():
        seconds, megabytes = took[name]
        print(f"| {title} | {seconds:.1f} | {seconds / took['split'][0]:.1f} | {megabytes:,.0f} |")
    print(f"\nOpening the index: {facts['open']:.3f} s by the clock\n")
    print("| Distinct unseen mentions | Number | A CPU second | Own concept first |")
    print("|---|--:|--:|--:|")
    for row in facts["linking"]:
        print("|", " | ".join(row), "|")


def measure(*command: object) -> tuple[float, float]:
    process = subprocess.Popen(list(map(str, command)), stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def generate(folder: Path, rows: str) -> None:
    random, real = Random(0), defaultdict(list)
    for name in Terminology.open(folder / "open").names():
        real[name.concept].append(name)
    models = list(real.values())
    words = sorted({w for names in models for w in names[0].text.lower().split() if w.isalpha()})
    coined = [
        random.choice(words)[: random.randint(3, 6)] + random.choice(words)[-random.randint(4, 7) :]
        for _ in range(COINED_WORDS)
    ]
    types = {group: tui for tui, group in semantic_groups().items()}
    (folder / "META").mkdir()
    written, probes = 0, []
    with (
        (folder / "META/MRCONSO.RRF").open("w", encoding="utf-8") as conso,
        (folder / "META/MRSTY.RRF").open("w") as sty,
    ):
        for number in count():
            if written == int(rows):
                break
            cui, names = f"C{number:07}", random.choice(models)
            own = coined[int(COINED_WORDS * random.random() ** 2)]
            names = random.sample(names, min(len(names), random.randint(1, 9), int(rows) - written))
            sty.write(f"{cui}|{types[names[0].label]}|A1|Type|AT{number}||\n")
            for place, name in enumerate(names):
                language, *sources = SOURCES[name.language]
                text = random.choice(["{} {}", "{1}, {0}", "{1} {0}"]).format(own, name.text)
                flags = "S|L1|VO|S1|N" if place else "P|L1|PF|S1|Y"
                conso.write(
                    f"{cui}|{language}|{flags}|A{written + place}||||{random.choice(sources)}"
                    f"|PT|D{number}|{text.replace('|', ' ')}|0|N||\n"
                )
            written += len(names)
            probes.append((cui, names[0].label, own, names[0].text))
    chosen = [
        (
            cui,
            label,
            " ".join(reversed([*text.split(), f"{own[:2]}{own[3:]}" if len(own) > 8 else own])),
        )
        for cui, label, own, text in random.sample(probes, PROBES)
    ]
    (folder / "probes.json").write_text(json.dumps(chosen))


def split(folder: Path) -> None:
    with (folder / "META/MRCONSO.RRF").open(encoding="utf-8") as file:
        for line in file:
            line.split("|")


def train(folder: Path) -> None:
    documents = cuivre.read(data() / "quaero/train")
    groups = [group_of(document.id, LEAFLET) for document in documents]
    resources = LinkerSettings(), Pack.load("fr"), Terminology.open(folder / "index")
    (folder / "linker").mkdir()
    Linker.train(documents, groups, *resources, seed=0, jobs=1).save(folder / "linker")


def link(folder: Path) -> None:
    began = perf_counter()
    index = Terminology.open(folder / "index")
    opening = perf_counter() - began
    settings, pack = LinkerSettings(), Pack.load("fr")
    seen, dev = (
        {m.text.lower(): m.label for d in cuivre.read(data() / "quaero" / part) for m in d.mentions}
        for part in ("train", "dev")
    )
    unseen = [("", label, text) for text, label in dev.items() if text not in seen]
    trials = {
        "Those of QUAERO dev": (Linker.load(folder / "linker", settings, pack, index), unseen),
        "Generated names, reversed, with a letter dropped from long coined words; untrained": (
            Linker.train([], [], settings, pack, index, seed=0, jobs=1),
            json.loads((folder / "probes.json").read_text()),
        ),
    }
    rows = []
    for title, (linker, probes) in trials.items():
        documents = [
            Document(cui, text, (Mention.at(text, label, (0, len(text))),))
            for cui, label, text in probes
        ]
        began = process_time()
        linked = linker.link(documents)
        rate = len(documents) / (process_time() - began)
        right = sum(d.mentions[0].concepts == (d.id,) for d in linked) / len(linked)
        rows.append(
            [title, f"{len(linked):,}", f"{rate:,.0f}", f"{right:.3f}" if probes[0][0] else ""]
        )
    arrays = index.arrays
    size = f"{len(arrays.concepts.ids):,} concepts, {len(arrays.table.weights):,} stems"
    (folder / "facts.json").write_text(json.dumps({"open": opening, "linking": rows, "size": size}))


if __name__ == "__main__":
    steps = {step.__name__: step for step in (generate, split, train, link)}
    match sys.argv[1:]:
        case [step, folder, *others] if step in steps:
            steps[step](Path(folder), *others)
        case [*rows]:
            main(int(rows[0]) if rows else 5_000_000)

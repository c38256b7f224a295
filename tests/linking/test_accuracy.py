"""The floors on real data, through the commands that a user types."""

import json
import re

SOURCES = (
    "terminologies/open-terms.tsv",
    "terminologies/hpo",
    "terminologies/fr-en",
    "mantra/French",
    "mantra/English",
)
FLOORS = {"EMEA": 0.73, "MEDLINE": 0.60}
# The spans are given, so the recogniser is made as cheap as it can be.
CHEAP = "--system", "wi-enre", "--set", "engine=crfsuite", "--set", "iterations=1", "--jobs", 1


def test_given_spans_of_quaero_are_linked_above_the_floors(cli, data, tmp_path):
    index, model = tmp_path / "index", tmp_path / "model"
    built = cli("terminology", "build", *(data / source for source in SOURCES), "--out", index)
    assert built.status == 0, built.err
    options = "--lang", "fr", "--group", r"EMEA/\d+", "--terminology", index, *CHEAP
    trained = cli("train", data / "quaero/train", *options, "--out", model)
    assert trained.status == 0, trained.err

    for genre, floor in FLOORS.items():
        gold, spans, run = data / "quaero/dev" / genre, tmp_path / "spans" / genre, tmp_path / genre
        spans.mkdir(parents=True)
        for path in gold.glob("*.ann"):
            lines = path.read_bytes().splitlines(keepends=True)
            (spans / path.name).write_bytes(b"".join(line for line in lines if line[:1] == b"T"))
            (spans / f"{path.stem}.txt").write_bytes(path.with_suffix(".txt").read_bytes())
        assert cli("link", model, spans, "--out", run).status == 0

        scores = json.loads(cli("score", gold, run, "--json").out)
        assert scores["concepts_exact"]["Overall"]["f1"] >= floor
        assert scores["entities_exact"]["Overall"]["f1"] == 1
        notes = re.findall(r"(?m)^#.*\t(.*)$", "".join(p.read_text("utf-8") for p in run.iterdir()))
        assert notes
        assert all(re.fullmatch(r"C\d{7}", note) for note in notes)

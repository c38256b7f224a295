import json
import os
from zipfile import ZipFile

import pytest

TEXT = "toux\net fièvre\n"
COUGH, FEVER = "T1\tDISO 0 4\ttoux\n", "T2\tDISO 8 14\tfièvre\n"
NOTE = "#1\tAnnotatorNotes T1\tC0010200\n"


@pytest.fixture
def package(cli, tmp_path):
    def run(texts, answers, *options):
        outcome = cli(
            "package", texts, answers, "--team", "lab", "--out", tmp_path / "a.zip", *options
        )
        assert (tmp_path / "a.zip").exists() == (outcome.status == 0)
        return outcome

    return run


def contents(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_the_archive_has_a_folder_for_each_collection_and_can_be_scored(
    cli, package, corpus, tmp_path
):
    gold = corpus("gold", {"E/1.txt": TEXT, "E/1.ann": COUGH, "M/1.txt": TEXT, "M/1.ann": FEVER})
    run = corpus("run", {"E/1.ann": COUGH + NOTE, "M/1.ann": ""})
    about = corpus("about", {"run.txt": "Règles.\r\n".encode("utf-16")}) / "run.txt"
    package(gold, run, "--run", "2", "--team-description", "A lab.", "--run-description", about)
    assert contents(tmp_path / "a.zip") == {
        "lab_2/E/1.ann": COUGH + NOTE,
        "lab_2/M/1.ann": "",
        "lab_2/run.txt": "Run: 2\n\nRègles.\n",
        "lab_2/team.txt": "Team: lab\n\nA lab.\n",
    }
    scores = json.loads(cli("score", gold, tmp_path / "a.zip", "--json").out)
    assert scores["entities_exact"]["Overall"]["recall"] == 0.5


def test_the_same_run_saved_another_way_on_another_day_gives_the_same_bytes(
    package, corpus, tmp_path
):
    texts = corpus("texts", {"1.txt": TEXT})
    package(texts, corpus("clean", {"1.ann": COUGH + FEVER}))
    first = (tmp_path / "a.zip").read_bytes()
    run = corpus("windows", {"1.ann": (COUGH + FEVER).replace("\n", "\r\n").encode("utf-8-sig")})
    os.utime(run / "1.ann", (1e9, 1e9))
    package(texts, run)
    assert (tmp_path / "a.zip").read_bytes() == first


def test_every_fault_is_listed_and_nothing_is_written(package, corpus):
    texts = corpus("texts", {f"{n}.txt": TEXT for n in range(1, 8)})
    files = {
        "1.ann": "T1\tDISO 0 5\tfièvre\n",
        "2.ann": FEVER + "T1\tDISSO 0 4\ttoux\n",
        "3.ann": COUGH + "#1\tAnnotatorNotes T1\tC0010200 C123\n",
        "4.ann": COUGH + COUGH.replace("T1", "T9"),
        "5.ann": COUGH + "#1\tAnnotatorNotes T1\tnull\n",
        "6.ann": COUGH + NOTE,
        "8.ann": "",
    }
    outcome = package(texts, corpus("run", files), "--labels", "DISO,ANAT")
    assert outcome.status == 1
    for expected in (
        '1.ann:1: T1 says "fièvre"',
        '2.ann:2: unknown label "DISSO"',
        '3.ann:2: "C123" is not a well-formed CUI',
        "4.ann:2: T9 repeats T1",
        '5.ann:2: "null" is not a well-formed CUI',
        "7: the text has no .ann file",
        "8.ann: ",
        "7 problem(s)",
    ):
        assert expected in outcome.err


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (COUGH + NOTE + COUGH.replace("T1", "T3") + FEVER, None),
        (COUGH + FEVER, '"toux" (DISO 0-4) is missing'),
        (COUGH + COUGH.replace("T1", "T3") + "T2\tDISO 8 11\tfiè\n", "T2 is not a given span"),
        ("".join(COUGH.replace("T1", f"T{n}") for n in (1, 3, 4)) + FEVER, "T4 repeats a given"),
    ],
)
def test_phase_2_keeps_the_given_spans_and_their_repeats(package, corpus, answer, fault):
    given = corpus("given", {"1.txt": TEXT, "1.ann": COUGH + FEVER + COUGH.replace("T1", "T3")})
    outcome = package(given, corpus("run", {"1.ann": answer}), "--phase", "2")
    assert outcome.status == (1 if fault else 0)
    assert (fault or "") in outcome.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--run", "../x"], "will name a folder"),
        (["--folder", "../{collection}"], "not a path inside"),
        (["--folder", "{teem}"], 'did you mean "team"'),
        (["--folder", "{team}"], "two files would be lab/1.ann"),
        (["--id-pattern", "("], "not a regular expression"),
    ],
)
def test_a_layout_that_would_lose_or_misplace_files_is_refused(package, corpus, options, message):
    texts = corpus("texts", {"E/1.txt": TEXT, "M/1.txt": TEXT})
    outcome = package(texts, corpus("run", {"E/1.ann": "", "M/1.ann": ""}), *options)
    assert outcome.status == 1
    assert message in outcome.err


def test_another_archive_is_not_overwritten(cli, corpus, tmp_path):
    texts = corpus("texts", {"1.txt": TEXT, "1.ann": COUGH})
    with ZipFile(tmp_path / "mine.zip", "w") as archive:
        archive.writestr("1.ann", FEVER)
    assert cli("package", texts, texts, "--team", "a", "--out", tmp_path / "mine.zip").status == 1
    assert contents(tmp_path / "mine.zip") == {"1.ann": FEVER}

import json

TEXT = "toux et douleur du genou\n"


def places(problems):
    return [(problem["file"].rpartition("/")[2], problem["line"]) for problem in problems]


def test_every_problem_is_listed_at_once_with_its_line(cli, corpus):
    files = {
        "a.txt": TEXT,
        "a.ann": "T1\tDISO 0 4\ttoux\nT2\tDISO 8 15\tfièvre\nnonsense\n",
        "b.txt": TEXT,
        "b.ann": "T1\tDISO 0 4\ttoux\n#1\tAnnotatorNotes T1\tC001020\nT2\tDISO 0 4\ttoux\n",
        "c.ann": "",
    }
    outcome = cli("check", corpus("corpus", files), "--json")
    audit = json.loads(outcome.out)
    assert outcome.status == 1
    assert places(audit["errors"]) == [("a.ann", 2), ("a.ann", 3), ("c.ann", None)]
    assert places(audit["warnings"]) == [("b.ann", 2), ("b.ann", 3)]
    assert audit["malformed_concepts"] == 1


def test_labels_nesting_and_inconsistent_strings_are_counted(cli, corpus):
    first = (
        "T1\tDISO 8 24\tdouleur du genou\nT2\tANAT 19 24\tgenou\nT3\tDISO 0 4;19 24\ttoux genou\n"
    )
    files = {"a.txt": TEXT, "a.ann": first, "b.txt": "Genou", "b.ann": "T1\tDISO 0 5\tGenou\n"}
    outcome = cli("check", corpus("corpus", files), "--json")
    audit = json.loads(outcome.out)
    assert outcome.status == 0
    assert audit["labels"] == {
        "ANAT": {"mentions": 1, "nested": 1, "discontinuous": 0, "linked": 0},
        "DISO": {"mentions": 3, "nested": 1, "discontinuous": 1, "linked": 0},
    }
    assert audit["rare_labels"] == ["ANAT", "DISO"]
    assert audit["inconsistent"] == {"genou": {"ANAT": 1, "DISO": 1}}


def test_a_text_in_two_splits_is_found_whatever_its_name_and_line_ends(cli, corpus):
    files = {"train/a.txt": TEXT, "dev/z.txt": TEXT.replace("\n", "\r\n"), "dev/y.txt": "rien"}
    root = corpus("corpus", files | {name.replace(".txt", ".ann"): "" for name in files})
    for paths in ([root], [root / "dev", root / "train"]):
        audit = json.loads(cli("check", *paths, "--json").out)
        assert audit["shared"] == [[str(root / "dev/z"), str(root / "train/a")]]
    assert cli("check", root).status == 0
    assert cli("check", root, "--strict").status == 1


def test_a_text_with_no_annotations_is_named_but_a_test_set_only_once(cli, corpus):
    files = {"train/a.txt": "a", "train/a.ann": "", "train/b.txt": "b"}
    root = corpus("corpus", files | {"test/c.txt": "c", "test/d.txt": "d"})
    audit = json.loads(cli("check", root, "--json").out)
    assert places(audit["warnings"]) == [("test", None), ("b", None)]


def test_a_warning_in_a_pubtator_file_has_its_line(cli, corpus):
    rows = "7|t|toux\n7|a|genou\n7\t0\t4\ttoux\tDISO\tC0010200\n7\t5\t10\tgenou\tANAT\tC00227\n"
    root = corpus("corpus", {"a.txt": rows, "b.txt": rows.replace("toux", "rage")})
    for path, files in ((root, ["a.txt", "b.txt"]), (root / "a.txt", ["a.txt"])):
        audit = json.loads(cli("check", path, "--json").out)
        assert places(audit["warnings"]) == [(file, 4) for file in files]


def test_ids_of_another_vocabulary_are_not_malformed_cuis(cli, corpus):
    files = {"a.txt": TEXT, "a.ann": "T1\tDISO 0 4\ttoux\n#1\tAnnotatorNotes T1\tD003371\n"}
    root = corpus("corpus", files)
    assert "Malformed concept ids: 0" in cli("check", root).out
    assert "Malformed concept ids: 1" in cli("check", root, "--id-pattern", r"\d+").out


def test_quaero_reads_without_error_and_its_known_faults_are_found(cli, data):
    outcome = cli("check", data / "quaero/train/MEDLINE")
    assert outcome.status == 0
    assert "18198812.ann:15: T8 repeats T7" in outcome.out
    assert '2620127.ann:4: "C0086692C0027651" is not a well-formed CUI' in outcome.out

import json

import pytest
from scipy import stats

from cuivre import Document, Mention
from cuivre_eval import compare
from cuivre_eval.tables import export

TEXT = "toux"
RIGHT, WRONG = (Mention.at(TEXT, label, (0, 4)) for label in ("DISO", "ANAT"))


def run(verdicts):
    """A document for each character: 1 if its one mention has the right label."""
    chosen = (RIGHT if verdict == "1" else WRONG for verdict in verdicts)
    return [Document(f"{n // 10}/{n}", TEXT, (mention,)) for n, mention in enumerate(chosen)]


def test_with_few_differences_the_p_value_is_the_exact_sign_tests():
    runs = {"a": run("00000001" + "1" * 32), "b": run("11111110" + "1" * 32)}
    _, second = compare(run("1" * 40), runs).runs
    assert second.p_value == pytest.approx(stats.binomtest(7, 8).pvalue)
    assert (second.difference, second.verdict) == (pytest.approx(6 / 40), "no clear difference")


def test_with_many_differences_the_p_value_approaches_the_sign_tests():
    runs = {"a": run("0" * 40 + "1" * 20), "b": run("1" * 40 + "0" * 20)}
    _, second = compare(run("1" * 60), runs).runs
    assert second.p_value == pytest.approx(stats.binomtest(40, 60).pvalue, abs=0.004)
    assert second.verdict == "better"


def test_the_interval_approaches_the_binomials():
    [only] = compare(run("1" * 400), {"a": run("1110" * 100)}).runs
    expected = [count / 400 for count in stats.binom.interval(0.95, 400, 0.75)]
    assert [only.f1_low, only.f1_high] == pytest.approx(expected, abs=0.004)


def test_a_run_does_not_differ_from_itself():
    _, second = compare(run("1" * 40), {"a": run("10" * 20), "b": run("10" * 20)}).runs
    assert (second.p_value, second.difference_low, second.difference_high) == (1, 0, 0)


def test_several_tests_are_corrected_by_holms_method():
    runs = {"a": run("000000"), "b": run("111111"), "c": run("111100")}
    p_values = [standing.p_value for standing in compare(run("111111"), runs).runs]
    assert p_values == [None, 2 * 2 / 2**6, 2 / 2**4]


def test_the_seed_alone_decides_the_samples():
    gold, runs = run("1" * 60), {"a": run("01" * 30), "b": run("110" * 20)}
    assert compare(gold, runs, seed=1) == compare(gold[::-1], runs, seed=1)
    assert compare(gold, runs, seed=1).runs != compare(gold, runs, seed=2).runs


def test_documents_of_one_group_count_as_one():
    gold, runs = run("1" * 40), {"a": run("0" * 40), "b": run("1" * 40)}
    alone, grouped = compare(gold, runs), compare(gold, runs, group=r"^\d+")
    assert (alone.documents, alone.too_few, alone.runs[1].verdict) == (40, False, "better")
    assert (grouped.documents, grouped.too_few, grouped.runs[1].p_value) == (4, True, 2 / 2**4)


def test_a_group_pattern_that_joins_nothing_is_pointed_out(cli, corpus):
    gold = corpus("gold", {"a.txt": TEXT, "a.ann": "T1\tDISO 0 4\ttoux\n"})
    assert "groups no two documents" in cli("compare", gold, gold, "--group", "x").err


@pytest.mark.parametrize("style", ["markdown", "latex"])
def test_a_small_p_value_is_not_exported_as_zero(style):
    comparison = compare(run("1" * 40), {"a": run("0" * 40), "b": run("1" * 40)})
    assert " 0.0001 " in export(comparison.to_frame(), style)


def test_one_long_document_among_short_ones_is_too_few():
    gold = [*run("1" * 40), Document("long", TEXT, (RIGHT,) * 200)]
    assert compare(gold, {"a": gold}).too_few


def test_the_command_names_runs_by_the_folders_that_differ_and_warns(cli, corpus):
    gold = corpus("gold", {"a.txt": TEXT, "a.ann": "T1\tDISO 0 4\ttoux\n"})
    runs = corpus("old/out", {"a.ann": ""}), corpus("new/out", {"a.ann": "T1\tDISO 0 4\ttoux\n"})
    outcome = cli("compare", gold, *runs, "--json")
    scores = [(own["run"], own["f1"]) for own in json.loads(outcome.out)["runs"]]
    assert scores == [("old/out", 0), ("new/out", 1)]
    assert json.loads(outcome.out)["runs"][1]["verdict"] == "no clear difference"
    assert "too few documents" in outcome.err
    assert "+1.000" in cli("compare", gold, *runs).out
    for style in ("csv", "markdown", "latex"):
        table = cli("compare", gold, *runs, "--table", style).out
        assert "new/out" in table
        assert "nan" not in table.lower()

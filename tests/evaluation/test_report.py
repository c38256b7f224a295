import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuivre import CuivreError, Document, Mention
from cuivre.drawing import lanes
from cuivre_eval import report
from cuivre_eval.analysis import cases_of, slices

SCRIPT = "</script><script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'>"
TEXT = f"😷 Œdème du genou, toux sèche, fièvre et nausée sous aspirine.\n{SCRIPT}"


def mention(label, *words, concept=None):
    fragments = [(TEXT.index(word), TEXT.index(word) + len(word)) for word in words]
    return Mention.at(TEXT, label, *fragments, concepts=[concept] if concept else [])


GOLD = (
    mention("DISO", "Œdème du genou", concept="C0000001"),
    mention("ANAT", "genou", concept="C0000002"),
    mention("DISO", "toux sèche"),
    mention("DISO", "fièvre"),
    mention("CHEM", "aspirine"),
)
RUN = (
    mention("DISO", "Œdème du genou", concept="C0000001"),
    mention("ANAT", "genou", concept="C0000009"),
    mention("DISO", "toux"),
    mention("DISO", "nausée"),
    mention("<b>PROC", "aspirine"),
    mention("<b>PROC", SCRIPT),
)


def test_each_mention_falls_into_one_kind_of_case():
    cases = cases_of(GOLD, RUN + RUN[:1], linked=True)
    assert [(kind, (gold or run).text) for kind, gold, run in cases] == [
        ("correct", "Œdème du genou"),
        ("concept", "genou"),
        ("boundary", "toux sèche"),
        ("missing", "fièvre"),
        ("spurious", "nausée"),
        ("type", "aspirine"),
        ("spurious", SCRIPT),
    ]


def test_a_boundary_error_pairs_the_closest_spans():
    gold = [mention("DISO", "Œdème du genou")]
    run = [mention("DISO", "Œdème"), mention("DISO", "Œdème du genou, toux")]
    cases = {case.kind: case.run.text for case in cases_of(gold, run, linked=False)}
    assert cases == {"boundary": "Œdème du genou, toux", "spurious": "Œdème"}


def test_scores_are_sliced_by_training_nesting_and_gaps():
    gold = (*GOLD, mention("DISO", "sèche", "fièvre"), mention("CHEM", "aspirine.", "</script>"))
    table = slices([(TEXT, cases_of(gold, RUN, linked=False))], seen={"oedeme du genou", "toux"})
    assert table["seen"] == (1, 1, 0)
    assert table["unseen"] == (1, 3, 5)
    assert table["nested"] == (1, 0, 2)
    assert table["enclosing"] == (1, 0, 2)
    assert table["discontinuous"] == (0, 0, 1)


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 9)), max_size=8))
def test_mentions_that_overlap_never_share_a_lane(spans):
    mentions = [Mention.at(TEXT, "A", (start, start + size)) for start, size in spans]
    placed = zip(lanes(mentions), mentions, strict=True)
    cells = [(lane, at) for lane, own in placed for at in range(own.start, own.end)]
    assert len(cells) == len(set(cells))


def test_without_text_the_page_holds_no_word_concept_or_name(tmp_path):
    gold, run = ([Document("dupont", TEXT, mentions)] for mentions in (GOLD, RUN))
    report(gold, {"run": run}, tmp_path / "report.html", train=gold, text=False)
    html = (tmp_path / "report.html").read_text()
    assert [w for w in ("dupont", "genou", "toux", "aspirine", "hacked", "C000") if w in html] == []
    assert "0.364" in html  # 2 found, of 5 in the gold and 6 in the run


def test_a_report_cannot_take_the_place_of_an_annotation_file(tmp_path):
    gold = [Document("a", TEXT, GOLD)]
    with pytest.raises(CuivreError, match=r"\.html"):
        report(gold, {"run": gold}, tmp_path / "a.ann")


def test_too_many_labels_for_a_matrix_are_refused(tmp_path):
    gold = [Document("a", TEXT, tuple(mention(f"L{n}", "toux") for n in range(201)))]
    with pytest.raises(CuivreError, match="up to 200 labels"):
        report(gold, {"run": gold}, tmp_path / "report.html")


def test_a_corpus_with_no_mention_has_a_report(tmp_path):
    report([Document("a", "")], {"run": [Document("a", "")]}, tmp_path / "report.html")
    assert "0 gold mentions" in (tmp_path / "report.html").read_text()


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("put Chromium on the PATH to run this test")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page(viewport={"width": 1400, "height": 900}, offline=True)
        browser.close()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    rest = [Document(f"rest-{n:03}", "Rien à signaler.") for n in range(200)]
    gold, run = ([Document("<i>note", TEXT, own), *rest] for own in (GOLD, RUN))
    path = tmp_path_factory.mktemp("report") / "report.html"
    report(gold, {SCRIPT: run, "perfect": gold}, path, title=SCRIPT)
    return path


@pytest.fixture
def page(tab, saved):
    faults = []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda request: request.url == saved.as_uri() or faults.append(request.url))
    tab.goto(saved.as_uri())
    yield tab
    assert faults == []


def words_under(page, bars):
    return "".join(page.locator(f".cuivre-piece:has({bars})").all_text_contents())


def test_markup_in_a_text_label_or_name_stays_text(page):
    assert page.locator("article .cuivre-text").first.text_content() == TEXT
    assert page.locator("h1").text_content() == SCRIPT
    assert page.locator("h3 .name").first.text_content() == "<i>note"
    assert page.evaluate("window.hacked") is None


def test_bars_lie_on_their_words_after_an_emoji_and_nested_ones_apart(page):
    assert words_under(page, ".above.correct") == "Œdème du genou"
    assert words_under(page, ".below.boundary") == "toux"
    outer, inner = (
        bar.bounding_box() for bar in page.locator(".cuivre-piece:has(.concept) .above").all()
    )
    assert abs(outer["y"] - inner["y"]) >= outer["height"]


def test_every_kind_has_a_sign_as_well_as_a_colour(page):
    signs = page.locator(".cuivre-bar[data-tag]").evaluate_all(
        "bars => bars.map(bar => getComputedStyle(bar, '::before').content[1])"
    )
    assert set(signs) == set("✓≠↔−+#")


def test_a_click_on_a_matrix_cell_shows_its_cases(page):
    page.locator(".matrix td.type button").first.click()
    assert page.locator("#status").text_content() == "1 case in 1 document: gold CHEM, run <b>PROC."
    assert words_under(page, ".cuivre-bar:not(.faint)") == "aspirine"


def test_a_click_on_a_common_miss_shows_its_cases(page):
    page.locator("tr", has_text="fièvre").locator("button").click()
    assert words_under(page, ".cuivre-bar:not(.faint)") == "fièvre"


def test_cases_are_filtered_by_kind_label_and_search(page):
    status = page.locator("#status")
    page.locator("label.spurious").click()
    assert status.text_content() == "2 cases in 1 document."
    page.select_option("[name=label]", label="DISO")
    assert words_under(page, ".cuivre-bar:not(.faint)") == "nausée"
    page.get_by_text("Clear", exact=True).click()
    assert status.text_content() == "7 cases in 201 documents."
    page.fill("[name=search]", "oedeme")
    assert words_under(page, ".below:not(.faint)") == "Œdème du genou"
    page.fill("[name=search]", "signaler")
    assert status.text_content() == "0 cases in 200 documents."


def test_documents_are_drawn_as_they_are_scrolled_to(page):
    assert page.locator("article").count() < 50
    page.locator(".more").scroll_into_view_if_needed()
    page.get_by_text("rest-030").wait_for(state="attached")


def test_choosing_a_run_and_a_measure_changes_the_tables_and_the_documents(page):
    overall = page.locator("[data-measure]:visible .total b")
    page.select_option("#measure", "boundaries")
    assert overall.text_content() == "0.545"  # 3 spans found, of 5 and 6
    page.locator("#runs label", has_text="perfect").click()
    assert overall.text_content() == "1.000"
    assert page.locator(".cuivre-bar:not(.correct)").count() == 0


def test_a_document_draws_itself_for_a_notebook(tab):
    tab.set_content(Document("a", TEXT, RUN)._repr_html_())
    assert tab.locator(".cuivre-text").text_content() == TEXT
    assert words_under(tab, "[title='DISO C0000001']") == "Œdème du genou"
    assert words_under(tab, "[data-tag=ANAT]") == "genou"
    assert tab.evaluate("window.hacked") is None

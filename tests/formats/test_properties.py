import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from pyarrow import parquet

from cuivre import CuivreError, Document, Mention, read, write

WORDS = st.text("aZé'<&|#\"=😀e\u0301", min_size=1, max_size=4)
GAPS = st.sampled_from([" ", "  ", "\n", "\r\n", "\u00a0", "\u2028", "\t"])


@st.composite
def documents(draw, flat=False):
    """A document whose mentions nest and leave gaps or, if `flat`, are single words."""
    text, words = "", []
    for word in draw(st.lists(WORDS, min_size=1, max_size=8)):
        text += draw(GAPS) if text else ""
        words.append((len(text), len(text) + len(word)))
        text += word
    if flat:
        spans = [[word] for word in sorted(draw(st.sets(st.sampled_from(words))))]
    else:
        spans = draw(st.lists(st.lists(st.sampled_from(words), min_size=1, unique=True)))
    labels = st.sampled_from(["DISO", "Maladie-é"])
    concepts = st.lists(st.sampled_from(["C0011849", "D003920", "OMIM:222100"]), unique=True)
    mentions = (Mention.at(text, draw(labels), *span, concepts=draw(concepts)) for span in spans)
    return Document("a", text, tuple(mentions))


def through(name, document, **options):
    with TemporaryDirectory() as folder:
        write([document], Path(folder, name), **options)
        (back,) = read(Path(folder, name))
    return back


@pytest.mark.parametrize("name", ["brat", "a.jsonl", "a.xml"])
@given(documents())
def test_text_and_mentions_survive_a_round_trip(name, document):
    assert through(name, document) == document


@given(documents(flat=True))
def test_continuous_mentions_survive_pubtator(document):
    assert through("a.pubtator", document).mentions == document.mentions


@given(documents(flat=True), st.sampled_from(["conll", "conll-iob1", "conll-bioes"]))
def test_flat_mentions_survive_conll_but_for_their_spacing(document, format):
    back = through("a.conll", document, format=format)
    assert [(m.label, m.text.replace(" ", "")) for m in back.mentions] == [
        (m.label, m.text) for m in document.mentions
    ]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    text = "Œdème du genou.\nToux."
    mention = Mention.at(text, "DISO", (0, 5), (9, 14), concepts=["C0013604"])
    for name in ("brat", "a.jsonl", "a.xml", "a.pubtator", "a.conll"):
        write([Document("a", text, (mention, Mention.at(text, "X", (16, 20))))], folder / name)
    shutil.make_archive(folder / "a", "zip", folder / "brat")
    (folder / "a.csv").write_bytes(f'id,text\n1,"{text}"\n'.encode())
    parquet.write_table(pyarrow.table({"id": [1], "text": [text]}), folder / "a.parquet")
    book = Workbook()
    book.active.append(["id", "text"])
    book.active.append([1, text])
    book.save(folder / "a.xlsx")
    return folder


SUFFIXES = ["jsonl", "xml", "pubtator", "conll", "zip", "csv", "parquet", "xlsx"]
SCRAPS = st.sampled_from([b"", b"\t", b"\n", b'"', b"-1", b"9" * 30, b"null", b"[]", b"<", b";"])


@pytest.mark.parametrize("name", ["brat/a.ann", *(f"a.{suffix}" for suffix in SUFFIXES)])
@given(st.data())
def test_a_damaged_file_raises_no_error_but_cuivre_s_own(samples, name, data):
    path = samples / name
    whole = path.read_bytes()
    start = data.draw(st.integers(0, len(whole)))
    scrap = data.draw(SCRAPS | st.binary(max_size=4))
    end = start + data.draw(st.sampled_from([0, 1, len(scrap), 7, len(whole)]))
    path.write_bytes(whole[:start] + scrap + whole[end:])
    try:
        with suppress(CuivreError):
            for document in read(path):
                assert all(0 <= m.start <= m.end <= len(document.text) for m in document.mentions)
    finally:
        path.write_bytes(whole)

import shutil
import sys
from pathlib import Path

import pytest
from pyarrow import parquet

from cuivre import CuivreError


@pytest.fixture(scope="module")
def spark():
    sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
        quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
        session = builder.config("spark.driver.extraJavaOptions", quick_start).getOrCreate()
        yield session
        session.stop()


def test_spark_gives_the_rows_of_one_machine(spark, cli, saved_model, notes, table, tmp_path):
    from pyspark import SparkFiles

    from cuivre.integrations.spark import annotate

    model = shutil.copytree(saved_model, tmp_path / "model")
    index = shutil.copytree(saved_model.with_name("index"), tmp_path / "index")
    frame = spark.createDataFrame([*notes, (1, None)], "NOTE_ID long, NOTE_TEXT string")
    mentions = annotate(frame, model, terminology=index)
    shutil.rmtree(model)  # so the executors have only what was shipped
    shutil.rmtree(index)
    cli("annotate", saved_model, table, "--out", tmp_path / "local.parquet")
    local = parquet.read_table(tmp_path / "local.parquet").to_pylist()
    assert len(local) > len(notes)
    assert [row.asDict() for row in mentions.collect()] == [
        row | {"note_id": int(row["note_id"])} for row in local
    ]

    # A worker that loaded the model again would now miss it.
    (shipped,) = Path(SparkFiles.getRootDirectory()).glob("cuivre-model-*/manifest.json")
    shipped.unlink()
    assert mentions.count() == len(local)


def test_spark_names_a_missing_column(spark, saved_model):
    from cuivre.integrations.spark import annotate

    with pytest.raises(CuivreError, match="text_column="):
        annotate(spark.range(1), saved_model)


def test_spacy_finds_the_component_and_fills_its_spans(saved_model, notes, expected):
    nlp = pytest.importorskip("spacy").blank("xx")
    nlp.add_pipe("cuivre", config={"model": str(saved_model)})
    groups = [(doc, doc.spans["cuivre"]) for doc in nlp.pipe(text for _, text in notes)]
    spans = [span for _, group in groups for span in group]
    for span, (_, start, end, _, label, concept, _) in zip(spans, expected, strict=True):
        assert span.start_char <= start < end <= span.end_char
        assert (span.label_, span.kb_id_) == (label, concept or "")
    doc = nlp("Fièvre et toux.")
    assert doc.spans["cuivre"].attrs["fragments"] == [[[0, 6]], [[10, 14]]]
    restored = type(doc)(nlp.vocab).from_bytes(doc.to_bytes())
    assert [span.text for span in restored.spans["cuivre"]] == ["Fièvre", "toux"]

"""Store what this release writes, for every later release to open: python tests/stored/store.py

Run it when a format changes, and keep the folders of earlier releases as they are. The models learn
from the sample; that of wi-enre also holds place names from GeoNames (CC BY 4.0), CLDR and ISO.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import cuivre
from cuivre.pack import BUNDLED
from cuivre.terminology.build import build

SAMPLE = BUNDLED / "fr/sample"


def main():
    home = Path(__file__).with_name(cuivre.__version__)
    home.mkdir()
    documents = cuivre.read(SAMPLE / "train")[::4]
    texts = [document.text for document in cuivre.read(SAMPLE / "test")[::4]]
    outputs = {}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("demo.toml", "terms.tsv"):
            shutil.copy(SAMPLE / name, folder)
        index = folder / "terms.index"
        build([folder / "terms.tsv"], index)
        for system in ("fast", "wi-enre", "cascade"):
            model = cuivre.train(documents, lang="fr", system=system, terminology=index)
            model.save(folder / system)
            forget_where_the_index_was(folder / system / "manifest.json")
            outputs[system] = [list(map(row, found.mentions)) for found in model.pipe(texts)]
        shutil.make_archive(str(home / "stored"), "zip", folder)
    expected = json.dumps({"texts": texts, "outputs": outputs}, ensure_ascii=False)
    (home / "expected.json").write_text(expected.replace("], [[", "],\n[[") + "\n", "utf-8")


def row(mention):
    return [mention.label, mention.fragments, mention.concepts, mention.confidence]


def forget_where_the_index_was(path):
    manifest = json.loads(path.read_bytes())
    manifest["settings"]["terminology"] = "terms.index"
    path.write_text(json.dumps(manifest, indent=2), "utf-8")


if __name__ == "__main__":
    main()

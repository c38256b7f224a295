"""Time `fast`: beside spaCy's spancat, from a cold start, and on 20,000 documents.

python eval/benchmarks/fast_speed.py [peer] [latency] [scale]

Each measurement runs in a new process, so that no cache is warm and no text has been seen.
"""

import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import cuivre
from corpora import build_open_index, corpus, data
from cuivre import Document, Mention

REPEATS = 5


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build_open_index(folder / "index")
        parts = {part.__name__: part for part in (peer, latency, scale)}
        for name in sys.argv[1:] or parts:
            parts[name](folder)


def peer(folder: Path) -> None:
    theirs, ours = alone(train_spancat, folder), alone(train_fast, folder)
    print(f"training, CPU s: fast {ours:.0f}, spancat {theirs:.0f}, ratio {ours / theirs:.2f}")
    ways = {f"spancat, {size} lines a batch": (spancat_speed, size) for size in (32, 128, 1000)}
    ways |= {"fast": (fast_speed, False), "fast, linking": (fast_speed, True)}
    rounds = [[alone(way, folder, how) for way, how in ways.values()] for _ in range(REPEATS)]
    speeds = dict(zip(ways, map(median, zip(*rounds, strict=True)), strict=True))
    best = max(speed for name, speed in speeds.items() if name.startswith("spancat"))
    for name, speed in speeds.items():
        print(f"{name}: {speed:,.0f} words a CPU second, {speed / best:.2f} of spancat's best")


def latency(folder: Path) -> None:
    train = ["train", data() / "quaero/train", "--lang", "fr", "--terminology", folder / "index"]
    print(f"cuivre train on two cores: {command(*train, '-j', '2', '--out', folder / 'm'):.1f} s")
    for arguments in (["annotate", folder / "m", "--text", "Une uvéite traitée."], ["--help"]):
        seconds = median(command(*arguments) for _ in range(REPEATS))
        print(f"cuivre {arguments[0]}: {seconds:.2f} s")


def scale(_: Path) -> None:
    for size in (2_000, 20_000):
        words, seconds, memory = alone(train_on_many, size)
        print(f"{size:,} documents, {words:,} words: {seconds:.0f} CPU s, {memory:.1f} GB")


def alone(function, *arguments):
    """Call a function in a new process, on one thread."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_on_one_thread, function, *arguments).result()


def _on_one_thread(function, *arguments):
    import numpy  # noqa: F401 (the limit holds for the libraries that are loaded)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return function(*arguments)


def command(*arguments) -> float:
    began = perf_counter()
    subprocess.run([sys.executable, "-m", "cuivre", *arguments], check=True, capture_output=True)
    return perf_counter() - began


def train_fast(folder: Path) -> float:
    quaero, began = corpus("quaero"), process_time()
    model = cuivre.train(quaero.train, terminology=folder / "index", jobs=1, **quaero.settings)
    model.save(folder / "fast")
    return process_time() - began


def train_spancat(folder: Path) -> float:
    import spancat

    quaero, began = corpus("quaero"), process_time()
    nlp = spancat.train(quaero.train, "fr", folder)
    seconds = process_time() - began
    nlp.to_disk(folder / "spancat")
    return seconds


def fast_speed(folder: Path, link: bool) -> float:
    model = cuivre.load(folder / "fast")
    return words_a_second(lambda texts: model.pipe(texts, link=link))


def spancat_speed(folder: Path, batch_size: int) -> float:
    import spacy

    nlp = spacy.load(folder / "spancat")
    return words_a_second(
        lambda texts: nlp.pipe(
            (line for text in texts for line in text.splitlines()), batch_size=batch_size
        )
    )


def words_a_second(pipe) -> float:
    """Over QUAERO's development texts, once, after one sentence has set everything up."""
    texts = [document.text for document in cuivre.read(data() / "quaero/dev")]
    list(pipe(["Une uvéite traitée par corticoïdes."]))
    began = process_time()
    list(pipe(texts))
    return sum(len(text.split()) for text in texts) / (process_time() - began)


def train_on_many(size: int) -> tuple[int, float, float]:
    """Each document joins five MEDLINE titles, with a vowel changed in one word in ten."""
    random = Random(0)
    titles = cuivre.read(data() / "quaero/train/MEDLINE")

    def varied(word: str) -> str:
        return word.replace(*random.sample("aeiou", 2)) if random.random() < 0.1 else word

    documents = []
    for number in range(size):
        text, mentions = "", []
        for title in random.sample(titles, 5):
            start = len(text)
            text += " ".join(map(varied, title.text.split(" "))) + "\n"
            for mention in title.mentions:
                fragments = ((start + first, start + end) for first, end in mention.fragments)
                mentions.append(Mention.at(text, mention.label, *fragments))
        documents.append(Document(str(number), text, tuple(mentions)))
    began = process_time()
    cuivre.train(documents, lang="fr", jobs=1)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return sum(len(document.text.split()) for document in documents), process_time() - began, memory


if __name__ == "__main__":
    main()

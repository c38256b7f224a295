"""Find concepts by running a local MetaMap and reading its XML."""

import os
import shutil
import signal
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from subprocess import PIPE, Popen, TimeoutExpired

from lxml import etree

from cuivre.errors import CuivreError
from cuivre.text.keys import spelling

TIMEOUT = 600
"""The seconds allowed for one batch."""

_OPTIONS = ("-z", "--sldiID", "--XMLn1", "--silent")  # terms, as ID|text lines; one XML document
_FATAL = "### MetaMap ERROR"
_FIRST_HIT = "Phrases/Phrase/Mappings/Mapping/MappingCandidates/Candidate/CandidateCUI"


class MetaMap:
    name = "MetaMap"
    batch_size = 200
    is_remote = False

    def __init__(self, program: str | None) -> None:
        self._program = os.path.expanduser(program or "metamap")  # noqa: PTH111  # Path drops "./"
        self.identity = (self._program, *_OPTIONS)

    def ask(self, texts: Sequence[str]) -> list[str]:
        terms = {str(number): _ascii(text) for number, text in enumerate(texts, 1)}
        sent = {id: term for id, term in terms.items() if any(map(str.isalnum, term))}
        lines = "".join(f"{id}|{term}\n" for id, term in sent.items())
        hits = _first_hits(self._run(lines)) if sent else {}
        if missing := sent.keys() - hits.keys():
            raise CuivreError(f"MetaMap left {len(missing)} of {len(sent)} terms out of its reply")
        return [hits.get(id, "") for id in terms]

    def _run(self, lines: str) -> bytes:
        program = shutil.which(self._program)
        if program is None:
            raise CuivreError(
                f'cannot run "{self._program}"; install MetaMap, and put it on the PATH '
                "or give its path as the linker's finder_program"
            )
        command = [program, *_OPTIONS]
        with Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True) as run:
            try:
                output, errors = run.communicate(lines.encode(), TIMEOUT)
            except TimeoutExpired as error:
                raise CuivreError(f"MetaMap did not finish a batch in {TIMEOUT} s") from error
            finally:
                if run.returncode is None:  # metamap is a script: stop what it started too
                    with suppress(ProcessLookupError):
                        os.killpg(run.pid, signal.SIGKILL)
        complaint = " ".join(errors.decode(errors="replace").split())
        if run.returncode or _FATAL in complaint:  # a fatal error leaves the status at 0
            reason = complaint[max(complaint.find(_FATAL), 0) :][:300] or f"status {run.returncode}"
            raise CuivreError(f"MetaMap failed: {reason}; has `skrmedpostctl start` been run?")
        return output


def _first_hits(output: bytes) -> dict[str, str]:
    """By record, the first concept of its first mapping; mappings come best first."""
    start, end = output.find(b"<?xml"), output.rfind(b"</MMOs>")
    if not 0 <= start < end:
        raise CuivreError("MetaMap's XML is missing or cut short")
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(output[start : end + len(b"</MMOs>")], parser)
    except etree.XMLSyntaxError as error:
        raise CuivreError(f"MetaMap's XML is malformed: {error}") from error
    hits: dict[str, str] = {}
    for utterance in root.iterfind("MMO/Utterances/Utterance"):
        id = (utterance.findtext("PMID") or "").strip("'")
        hits[id] = hits.get(id) or utterance.findtext(_FIRST_HIT) or ""
    return hits


def _ascii(text: str) -> str:
    """MetaMap is only known to read ASCII: drop accents, and name Greek letters as it does."""
    plain = unicodedata.normalize("NFKD", " ".join(map(spelling, text.split())))
    return " ".join("".join(map(_ascii_character, plain)).split())


def _ascii_character(character: str) -> str:
    if character.isascii() and character.isprintable():
        return character
    name = unicodedata.name(character, "")
    if name.startswith("GREEK") and character.isalpha():
        return name.split()[-1].lower().replace("lamda", "lambda")
    return "" if unicodedata.combining(character) else " "

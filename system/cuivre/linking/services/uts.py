"""Find concepts through the search of the UMLS Terminology Services."""

import re
from collections.abc import Sequence
from time import sleep

from pydantic import AliasPath, BaseModel, Field

from cuivre.errors import CuivreError
from cuivre.web import Client, address

_URL = "https://uts-ws.nlm.nih.gov/rest"
_REQUESTS_A_SECOND = 20


class _Hit(BaseModel):
    ui: str | None = Field(pattern=r"^(C\d{7}|NONE|)$")
    """Older releases of the API say that nothing matches by one hit with "NONE" or null."""


class _Reply(BaseModel):
    hits: list[_Hit] = Field(validation_alias=AliasPath("result", "results"))


class Uts:
    name = "UTS"
    batch_size = 1
    is_remote = True

    def __init__(self, url: str | None, release: str) -> None:
        if not re.fullmatch(r"current|\d{4}A[A-D]", release):
            raise CuivreError(f'"{release}" is not a UMLS release; give current or one like 2024AA')
        self._url = f"{address(url or _URL, self.name)}/search/{release}"
        self._client = Client(self.name, "UMLS_API_KEY")
        self.identity = (self._url,)

    def ask(self, texts: Sequence[str]) -> list[str]:
        return [self._first_hit(text) for text in texts]

    def _first_hit(self, text: str) -> str:
        query = {"string": text, "pageSize": 1, "apiKey": self._client.key()}
        sleep(1 / _REQUESTS_A_SECOND)
        hits = self._client.ask(_Reply, "GET", self._url, params=query).hits
        return next((hit.ui for hit in hits if hit.ui and hit.ui != "NONE"), "")

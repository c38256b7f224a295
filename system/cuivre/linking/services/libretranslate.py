"""Translate through a LibreTranslate server, by default one on this machine."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from cuivre.web import Client, address

_URL = "http://localhost:5000"


class _Reply(BaseModel):
    texts: list[str | None] = Field(validation_alias="translatedText")


class LibreTranslate:
    name = "LibreTranslate"
    batch_size = 32
    is_remote = True

    def __init__(self, source: str, url: str | None) -> None:
        self._source = source
        self._url = address(url or _URL, self.name).removesuffix("/translate") + "/translate"
        self._client = Client(self.name, "LIBRETRANSLATE_API_KEY")
        self.identity = (self._url, source)

    def ask(self, texts: Sequence[str]) -> list[str]:
        request = {"q": texts, "source": self._source, "target": "en", "format": "text"}
        if key := self._client.key(required=False):
            request["api_key"] = key
        reply = self._client.ask(_Reply, "POST", self._url, json=request)
        return [text or "" for text in reply.texts]

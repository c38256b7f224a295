"""Translate through Google Cloud Translation, version 2."""

from collections.abc import Sequence

from pydantic import AliasPath, BaseModel, Field

from cuivre.web import Client, address

_URL = "https://translation.googleapis.com/language/translate/v2"


class _Translation(BaseModel):
    text: str | None = Field(validation_alias="translatedText")


class _Reply(BaseModel):
    translations: list[_Translation] = Field(validation_alias=AliasPath("data", "translations"))


class Google:
    name = "Google"
    batch_size = 128
    is_remote = True

    def __init__(self, source: str, url: str | None) -> None:
        self._source = source
        self._url = address(url or _URL, self.name)
        # Both quotas answer 403: this one passes, and "Daily Limit Exceeded" does not.
        self._client = Client(self.name, "GOOGLE_API_KEY", throttled="User Rate Limit Exceeded")
        self.identity = (self._url, source)

    def ask(self, texts: Sequence[str]) -> list[str]:
        reply = self._client.ask(
            _Reply,
            "POST",
            self._url,
            headers={"X-goog-api-key": self._client.key()},
            json={"q": texts, "source": self._source, "target": "en", "format": "text"},
        )
        return [translation.text or "" for translation in reply.translations]

"""Keep a model that was made elsewhere from sending text away or running a program unasked."""

import shlex
from os import environ

from cuivre.errors import CuivreError
from cuivre.linking.settings import LinkerSettings

VARIABLE = "CUIVRE_ALLOW"


def check_consent(settings: LinkerSettings) -> None:
    """Refuse unless the environment names everything that the settings send mentions to.

    An address or program that the model gives must be named itself: allowing "google" does not
    allow a stranger's server that asks for the Google key.
    """
    wanted = []
    if settings.translator in ("google", "libretranslate"):
        wanted.append(settings.translator_url or settings.translator)
    if settings.finder != "index":
        wanted.append(settings.finder_url or settings.finder_program or settings.finder)
    allowed = {name.strip() for name in environ.get(VARIABLE, "").split(",")}
    if not allowed.issuperset(wanted):
        places = " and ".join(map(repr, wanted))
        raise CuivreError(
            f"this model links by sending the text of each mention to {places}; "
            f"if you agree, set {VARIABLE}={shlex.quote(','.join(wanted))}, "
            "or else annotate with --no-link"
        )

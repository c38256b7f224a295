"""Name the recognisers, and import only the one that is asked for."""

from cuivre.errors import CuivreError, needs_extra, unknown
from cuivre.recognition.protocol import Recogniser

SYSTEMS = ("fast", "accurate", "wi-enre", "cascade")
READ_VECTORS = ("fast", "accurate")


def recogniser_type(system: str) -> type[Recogniser]:
    match system:
        case "fast":
            from cuivre.recognition.fast import Fast

            return Fast
        case "accurate":
            with needs_extra("neural", "the accurate system"):
                from cuivre.recognition.accurate import Accurate

            return Accurate
        case "wi-enre":
            from cuivre.recognition.wi_enre import WiEnre

            return WiEnre
        case "cascade":
            from cuivre.recognition.cascade import Cascade

            return Cascade
    raise CuivreError(unknown("system", system, SYSTEMS))

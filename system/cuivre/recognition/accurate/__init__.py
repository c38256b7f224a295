"""The most accurate system: a fine-tuned transformer scores every span, together with `fast`."""

from cuivre.recognition.accurate.system import Accurate

__all__ = ["Accurate"]

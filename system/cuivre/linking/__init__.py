"""Give concepts to mentions: translate, look candidates up, and rank them."""

from cuivre.linking.linker import Linker, look_up
from cuivre.linking.settings import LinkerSettings

__all__ = ["Linker", "LinkerSettings", "look_up"]

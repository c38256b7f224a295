"""The default system: CRFs, memory and a terminology propose spans, and boosted trees rank them."""

from cuivre.recognition.fast.system import Fast

__all__ = ["Fast"]

"""WI-ENRE (Jiang, Guan and Zhao 2015): a CRF for each label, and a lexicon for places."""

from cuivre.recognition.wi_enre.recogniser import WiEnre

__all__ = ["WiEnre"]

"""The cascade of Wang and Patrick (2009): a CRF, whose labels an SVM and MaxEnt may outvote."""

from cuivre.recognition.cascade.recogniser import Cascade

__all__ = ["Cascade"]

"""Turn raw text into tokens, sentences and look-up keys."""

"""Find mentions: the recognisers and the parts that they share."""

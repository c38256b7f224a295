"""Carry out a whole experiment as one TOML file describes it."""

"""Run a saved model inside other tools."""

"""Annotate more notes than fit in memory, on every core, with a job that can be resumed."""

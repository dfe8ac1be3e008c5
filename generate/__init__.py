"""Writes the files that are derived from the models. It is not part of the wheel."""

"""Writes the files that are derived from the models."""

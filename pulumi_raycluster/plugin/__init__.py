"""The same components for other languages: the package schema. Wiring only."""

"""The same components for other languages: the plugin and its schema. Wiring only."""

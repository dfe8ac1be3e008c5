"""What Ray's worker processes load: `preload` as each of a service starts, and `llm_builder` to build a model."""

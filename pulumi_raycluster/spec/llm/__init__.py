"""What the builders of `ray.serve.llm` make of their `args`, as Ray 2.61 does it."""

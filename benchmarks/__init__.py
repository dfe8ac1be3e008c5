"""Speed and memory, as ratios that are measured side by side. scripts/benchmark runs it."""

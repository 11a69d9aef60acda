"""Setting up and judging real episodes."""

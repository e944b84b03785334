"""From frame scores to events or tokens."""

"""The few immutable types that every other package shares."""

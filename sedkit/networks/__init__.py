"""Encoders, heads and pooling. They take tensors and know nothing of files."""

"""The one trainer: examples, batches, objective, loop and checkpoints."""

"""The saved model, and running it on audio."""

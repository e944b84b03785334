"""Files: data directories, audio, archives, label tables and settings."""

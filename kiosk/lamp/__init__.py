"""The lamp that stops a replayed video: its random pattern, and the check of its reflection."""

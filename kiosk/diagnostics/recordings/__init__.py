"""A recorded attempt: its file, and its replay through the recogniser."""

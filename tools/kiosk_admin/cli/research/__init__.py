"""Commands that measure and explain the recognition methods."""

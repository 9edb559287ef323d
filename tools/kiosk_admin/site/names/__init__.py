"""Store names, find things by them, and notice names that are alike."""

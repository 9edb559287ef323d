"""Real tests without a Pi. Each needs root on Debian: see docs/testing.md."""

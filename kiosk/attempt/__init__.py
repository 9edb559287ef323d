"""Across frames, and pure: tracking, gesture and coaching."""

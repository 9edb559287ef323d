"""Aim, focus and check the camera."""

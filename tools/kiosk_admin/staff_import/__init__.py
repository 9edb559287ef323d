"""Read a staff list, and bring the site into line with it."""

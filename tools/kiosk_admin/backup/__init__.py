"""Back a site up, and restore it without giving access back."""

"""What the door keeps in its state folder besides the bundle and the log."""

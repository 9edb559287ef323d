"""What passes between the door's processes, and how late it may arrive."""

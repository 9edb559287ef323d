"""Pages to print: invitation slips, and the sign for a door with no screen."""

"""Keep the doors up to date, and watch them, with nobody at the keyboard."""

"""Commands that set doors up, send them changes and watch them."""

"""Set doors up, send them changes, watch them and work their locks."""

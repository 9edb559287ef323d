"""The checks behind `kiosk status` and `kiosk doctor`."""

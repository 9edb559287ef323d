"""Groups, doors, schedules and the grants that join them."""

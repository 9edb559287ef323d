"""Search, summarise and print the event log."""

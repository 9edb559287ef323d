"""Read and summarise the doors' events and the audit log."""

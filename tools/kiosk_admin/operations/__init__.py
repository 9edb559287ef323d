"""What the office can do. Commands and web pages call these, and only parse and print."""

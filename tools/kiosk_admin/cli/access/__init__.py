"""Commands for who may use which door, and when."""

"""The door's side of the control sockets."""

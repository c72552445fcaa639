"""The `handshape` commands."""

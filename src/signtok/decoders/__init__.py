"""Networks that turn an encoder's states into a sentence."""

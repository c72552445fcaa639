"""Networks that turn tokens into states, with no knowledge of the text."""

"""The training loop and worker pools."""

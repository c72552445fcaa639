"""Running any training: the loop, checkpoints, resuming and torchrun."""

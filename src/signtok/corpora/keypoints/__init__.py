"""Keypoints as other programs store them. Each reader gives a `Source`."""

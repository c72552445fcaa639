"""Weights, compiled networks and the hardware that they run on."""

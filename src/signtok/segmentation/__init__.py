"""Cutting a long recording into sentences."""

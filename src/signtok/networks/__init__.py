"""Modules that translators share."""

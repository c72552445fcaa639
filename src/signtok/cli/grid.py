"""The `grid` command."""

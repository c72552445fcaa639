"""Threads, worker processes and Ray."""

"""Timed text: SRT, WebVTT and ELAN."""

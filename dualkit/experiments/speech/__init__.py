"""Experiments on spoken digits."""

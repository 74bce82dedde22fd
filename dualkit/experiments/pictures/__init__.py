"""Captioning and drawing emoji."""

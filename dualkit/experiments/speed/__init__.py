"""`dualkit reproduce speed`: dualkit against Joey NMT 2.3.0, and against its own limits."""

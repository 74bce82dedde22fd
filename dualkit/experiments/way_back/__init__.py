"""T5-small was taught English→French. These experiments teach it French→English, with no real pair."""

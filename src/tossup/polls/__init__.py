"""Poll cleaning, and the matching of answers to races and nominees."""

"""A forecast as data: its joint distribution, control, conditioning, history and explanation."""

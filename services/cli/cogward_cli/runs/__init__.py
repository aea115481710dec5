"""A run as a person meets it at the command line: where it works, its steps, and its questions."""

"""An agent's only way to the web: search, its limits and its record."""

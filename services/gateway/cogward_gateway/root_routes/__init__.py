"""Routes outside /api/v1. Each declares its permission as its guard."""

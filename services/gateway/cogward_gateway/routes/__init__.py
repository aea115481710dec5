"""Routes under /api/v1, one file a noun. Each declares its permission as its guard."""

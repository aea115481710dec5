"""The `cogward` command: a client of the API, and what starts the services."""

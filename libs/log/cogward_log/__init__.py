"""The event log in Postgres: appending, reading, sealing, migrating and rebuilding."""

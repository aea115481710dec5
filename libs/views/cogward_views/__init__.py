"""Queries on the published read models and the log, for any service with a database login."""

"""Contracts between services: events, commands, subjects, tools and limits, one file a noun."""

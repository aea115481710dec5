"""Threads, runs, the agent loop, model calls and spend."""

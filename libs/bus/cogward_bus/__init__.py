"""Typed requests and hints over core NATS."""

"""Versioned documents, memory branches, bindings and instructions."""

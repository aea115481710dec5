"""Audit records: derived from the log, listed, exported with their proof, and verified offline."""

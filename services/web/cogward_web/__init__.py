"""The built web UI, which the gateway serves."""

"""The HTTP and WebSocket API, sign-in and people."""

"""What a service is made of: its node, its declared handlers, and the host that runs them."""

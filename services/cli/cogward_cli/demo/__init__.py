"""`cogward demo`: examples that run on a scratch install. Only the model may be scripted."""

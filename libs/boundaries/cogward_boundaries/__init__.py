"""The hard boundaries, as pure functions that policy and the executor both apply."""

"""Real parts for tests: `cogward up` in processes of its own, and a scripted model behind HTTP."""

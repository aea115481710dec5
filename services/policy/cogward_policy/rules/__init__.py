"""The policy language and its one evaluator. Nothing here does I/O, so the CLI uses it offline too."""

"""A backup is one tar file: a manifest, the keys, the tables that cannot be rebuilt, and the files."""

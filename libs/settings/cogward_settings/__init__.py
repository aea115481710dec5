"""Settings, and the YAML reader that config, policy and workspace files share."""

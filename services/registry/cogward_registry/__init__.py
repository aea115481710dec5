"""Definitions: workspaces, agents, wires, grants, gears, providers and models."""

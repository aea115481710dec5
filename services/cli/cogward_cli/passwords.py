"""A password is never an argument, which other users of the machine could read."""

import sys

import click


def read_password(prompt: str = "Password", *, new: bool = False) -> str:
    """From the terminal, unseen; or a line of stdin."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(click.prompt(prompt, hide_input=True, confirmation_prompt=new, err=True))

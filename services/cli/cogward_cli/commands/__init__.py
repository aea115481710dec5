"""One file a command, named as the command is, with a click `command` in it.

A file is imported only when its command runs. `--help` reads the first line of its docstring.
"""

"""A stand-in for Contextverse's `contextd`, for the commands that Cogward uses. It is run as a program.

It behaves as that project's source does at commit 30e64ce: `status` exits 0 with no space, versions print as
`v3`, `file put` ignores --json, `file delete` keeps the history, only ten versions are kept, a number is never
given again, and a conflict exits 3.
"""

import fcntl
import json
import sys
import time
from pathlib import Path

KEPT = 10
VALUED = ("--dir", "--version", "--if-version", "--from", "--limit")


def fail(message, status=1):
    sys.stderr.write(f"error: {message}\n")
    sys.exit(status)


def parse(arguments):
    words, flags = [], {}
    for argument in (rest := iter(arguments)):
        if argument == "--":
            words += rest
        elif argument in VALUED or argument == "--json":
            flags[argument] = argument == "--json" or next(rest)
        elif argument.startswith("-"):
            fail(f"unknown flag: {argument}")
        else:
            words.append(argument)
    return words, flags


def live(files):
    return {path: file for path, file in sorted(files.items()) if file["current"]}


def search(files, query, limit):
    matches = []
    for path, file in live(files).items():
        if query.lower() in path.lower():
            matches.append({"path": path, "name_match": True})
        for n, line in enumerate(file["versions"][file["current"] - 1]["text"].splitlines(), 1):
            if query.lower() in line.lower():
                matches.append({"path": path, "line": n, "text": line.strip()})
    return {"query": query, "matches": matches[:limit], "truncated": len(matches) > limit}


def check_expected(file, flags):
    expected = flags.get("--if-version", "").removeprefix("v")
    if expected and int(expected) < 1:
        fail("--if-version must be a version like v4")
    if expected and int(expected) != file["current"]:
        fail("version conflict", 3)


def put(file, path):
    text = sys.stdin.buffer.read().decode()
    file["versions"].append(
        {"at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), "size": len(text.encode()), "text": text}
    )
    file["current"] = len(file["versions"])
    for old in [version for version in file["versions"] if version["text"] is not None][:-KEPT]:
        old["text"] = None
    return f"wrote {path} → v{file['current']}\n"


def history(file, path):
    versions = [
        {"version": n, "created_at": v["at"], "size": v["size"], "current": n == file["current"]}
        | ({"destroyed": True} if v["text"] is None else {})
        for n, v in enumerate(file["versions"], 1)
    ]
    return {"path": path, "tracked": True, "current": f"v{file['current']}", "versions": versions[::-1]}


def on_file(verb, path, file, flags):
    check_expected(file, flags)
    if verb == "put":
        return put(file, path)
    if verb == "history" and file["versions"]:
        return history(file, path)
    number = int(flags.get("--version", file["current"]))
    if not 0 < number <= len(file["versions"]) or (version := file["versions"][number - 1])["text"] is None:
        fail("not found")
    if verb == "get":
        return version["text"]
    if verb == "delete":
        file["current"] = 0
        return f"deleted {path} (was v{number})\n"
    if verb != "destroy" or number == file["current"]:
        fail("cannot destroy current live version")
    version["text"] = None
    return f"destroyed {path} v{number}\n"


def answer(words, flags):
    root = Path(flags["--dir"])
    config, state = root / "config.yaml", root / "files.json"
    if words == ["status"]:
        return {"space_root": str(root), "exists": root.exists()} | (
            {"config": str(config)} if config.exists() else {}
        )
    if not config.exists():
        fail(f"no config at {root}")
    with config.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        files = json.loads(state.read_text()) if state.exists() else {}
        if words[0] == "search":
            return search(files, " ".join(words[1:]), int(flags.get("--limit", 200)))
        if words == ["file", "list"]:
            tracked = [{"path": path, "version": f"v{file['current']}"} for path, file in live(files).items()]
            return [{"path": "team/untracked.md", "version": "—"}, *tracked]
        _, verb, path = words
        said = on_file(verb, path, files.setdefault(path, {"current": 0, "versions": []}), flags)
        state.write_text(json.dumps(files))
        return said


if __name__ == "__main__":
    words, flags = parse(sys.argv[1:])
    said = answer(words, flags)
    if not isinstance(said, str):
        said = json.dumps(said) if "--json" in flags else "a table for people\n"
    sys.stdout.buffer.write(said.encode())

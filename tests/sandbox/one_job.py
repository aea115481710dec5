"""Runs shell scripts in a sandbox, with no server: as another user, or from inside a container.

python one_job.py FOLDER SETTINGS UID SCRIPT...
"""

import asyncio
import importlib
import json
import os
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from cogward_executor.sandbox import Job, Sandboxes
from cogward_node.node import Node
from cogward_proto.calls import Place
from cogward_settings.settings import Settings


async def main(folder, settings, uid, *scripts):
    settings = msgspec.convert(json.loads(settings) | {"data": f"{folder}/data"}, Settings)
    importlib.import_module(f"cogward_executor.sandbox.{settings.sandbox}")  # While the code is in reach.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())
    if int(uid) != os.geteuid():
        os.setgroups([])
        os.setgid(int(uid))
        os.setuid(int(uid))
    place = Place(workspace=uuid.UUID(int=1), root=None, hidden=[".env"])
    root = Path(settings.data, "workspaces", str(place.workspace))
    (root / "app").mkdir(parents=True)
    (root / "app" / ".env").write_text("hunter2")
    (root / "given").write_text("given")
    sandboxes, outputs = Sandboxes(Node("executor", settings, None, None)), []
    for script in scripts:
        async with await sandboxes.start(Job(argv=["sh", "-c", script]), place) as process:
            outputs.append("")
            while chunk := await process.read():
                outputs[-1] += chunk[1].decode()
    enforced_by = (await sandboxes.chosen()).enforced_by
    await sandboxes.close()
    owners = {path.name: path.stat().st_uid for path in root.iterdir()}
    sys.stdout.write(json.dumps({"outputs": outputs, "owners": owners, "enforced_by": enforced_by}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

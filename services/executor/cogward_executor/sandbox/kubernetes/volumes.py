"""What a sandbox pod mounts: scratch folders, and parts of the executor's own claims."""

import stat
import tempfile
from pathlib import Path
from typing import Any

from cogward_executor.sandbox.interface import HOME, Job
from cogward_executor.sandbox.masks import Folder
from cogward_proto.errors import RefusedError
from cogward_proto.tools import Json

_PINS = "/.pins"
_DEEPEST = 256


def make_covers(covers: Path) -> None:
    """A file and a folder that no job can open, since they are mounted read-only and so keep their mode."""
    if not covers.exists():
        draft = Path(tempfile.mkdtemp(dir=covers.parent))
        (draft / "file").touch()
        for depth in range(_DEEPEST):
            (draft / "folder" / str(depth)).mkdir(parents=True)
        draft.rename(covers)
    for name in ("file", "folder"):
        (covers / name).chmod(0)


def claims_of(pod: Any) -> dict[Path, tuple[str, str]]:
    """Each place where a pod writes to a claim, with the claim's name and the folder within it."""
    claims = {volume["name"]: volume.get("persistentVolumeClaim") for volume in pod["spec"]["volumes"]}
    return {
        Path(mount["mountPath"]): (claim["claimName"], mount.get("subPath", ""))
        for mount in pod["spec"]["containers"][0]["volumeMounts"]
        if (claim := claims[mount["name"]]) and not (claim.get("readOnly") or mount.get("readOnly"))
    }


class Volumes:
    def __init__(self, claims: dict[Path, tuple[str, str]], covers: Path) -> None:
        self.volumes: dict[str, Json] = {}
        self.mounts: list[Json] = []
        self._claims, self._covers = claims, covers

    def add(self, job: Job, folder: Folder | None, scratch_mb: int) -> None:
        for place in job.in_memory(folder):
            name = Path(place).name
            self.volumes[name] = {"emptyDir": {"medium": "Memory", "sizeLimit": f"{scratch_mb}Mi"}}
            self._mount(place, name)
        if job.home:
            self._bind(HOME, job.home)
        if folder:
            self._workspace(folder)

    def _workspace(self, folder: Folder) -> None:
        for place in folder.places:
            self._bind(place, folder.root)
            for path, status in folder.masks.items():
                if stat.S_ISDIR(status.st_mode):
                    self._empty(f"{place}/{path}")
                else:
                    self._bind(f"{place}/{path}", self._covers / "file", readOnly=True)
        # Parents are mounted first, so the pins of each depth get a copy of their own. No one can enter them.
        if folder.pins:
            self._bind(_PINS, self._covers / "folder", readOnly=True)
        for depth in {pin.count("/") for pin in folder.pins}:
            self._bind(f"{_PINS}/{depth}", folder.root)
        for pin in folder.pins:
            self._empty(f"{_PINS}/{pin.count('/')}/{pin}")

    def _empty(self, place: str) -> None:
        self.volumes["empty"] = {"emptyDir": {}}
        self._mount(place, "empty", readOnly=True)

    def _bind(self, place: str, path: Path, **options: object) -> None:
        if not (above := next((each for each in (path, *path.parents) if each in self._claims), None)):
            text = f"a sandbox pod cannot reach {path}; put it on a PersistentVolumeClaim of the executor"
            raise RefusedError("conflict", text)
        claim, within = self._claims[above]
        name = f"claim-{sorted({known for known, _ in self._claims.values()}).index(claim)}"
        self.volumes[name] = {"persistentVolumeClaim": {"claimName": claim}}
        self._mount(place, name, subPath="/".join(Path(within, path.relative_to(above)).parts), **options)

    def _mount(self, place: str, name: str, **options: object) -> None:
        if place.encode(errors="replace").decode() != place:  # The API would mount it under another name.
            raise RefusedError("conflict", f"{place!a} cannot be hidden from a sandbox; give it a UTF-8 name")
        self.mounts.append({"name": name, "mountPath": place, **options})

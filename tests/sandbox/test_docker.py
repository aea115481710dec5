import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import docker
import pytest

from harness import images
from harness.api import eventually, unique
from harness.gears import dry_run, results_of, write_gear
from harness.images import docker_image
from harness.model import call
from harness.server import COGWARD, clean_environment

pytestmark = pytest.mark.slow
HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def engine():
    docker_image()
    with closing(docker.from_env()) as client:
        yield client


@pytest.fixture(scope="module")
def image():
    return images.sandbox()


def containers_of(engine, owner):
    return engine.api.containers(all=True, filters={"label": f"cogward.sandbox={owner}"})


def test_the_pool_holds_locked_down_containers_until_the_server_stops(engine, image, start_server):
    server = start_server({"sandbox": "docker", "sandboxes": {"image": image}})
    workspace = server.workspace()
    assert dry_run(workspace, write_gear(server.api, "print(6 * 7)"))["text"] == "42\n"
    (owner,) = (folder.name for folder in (server.data / "sandboxes").iterdir())

    def pool():
        found = containers_of(engine, owner)
        return len(found) == 2 and all(each["State"] == "running" for each in found) and found

    waiting = engine.api.inspect_container(eventually(pool)[0]["Id"])
    host = waiting["HostConfig"]
    assert (waiting["Config"]["User"], waiting["Mounts"]) == ("65534:65534", [])
    assert (host["NetworkMode"], host["CapDrop"], host["ReadonlyRootfs"]) == ("none", ["ALL"], True)
    assert (host["PidsLimit"], host["Memory"], host["NanoCpus"]) == (256, 512 << 20, 10**9)
    assert host["SecurityOpt"] == ["no-new-privileges"]

    gear = write_gear(server.api, "print(1)")
    with ThreadPoolExecutor(6) as burst:
        assert {done["text"] for done in burst.map(lambda _: dry_run(workspace, gear), range(6))} == {"1\n"}
    eventually(lambda: len(containers_of(engine, owner)) == 8)

    server.stop()
    assert not containers_of(engine, owner)


def test_only_this_installs_orphans_are_reaped(engine, image, start_server):
    server, ours, theirs = start_server(), unique("docker"), unique("docker")
    server.stop()
    (server.data / "sandboxes" / ours).mkdir(parents=True)
    _, other = (
        engine.containers.create(image, ["true"], labels={"cogward.sandbox": owner})
        for owner in (ours, theirs)
    )
    try:
        server.start()

        eventually(lambda: not (server.data / "sandboxes" / ours).exists())
        assert not containers_of(engine, ours)
        assert containers_of(engine, theirs)
    finally:
        other.remove(force=True)


def test_an_executor_in_a_container_gives_commands_one_workspace_of_its_volume(engine, image):
    volume = engine.volumes.create(unique("cogward-data"))
    code = {sys.base_prefix, str(HERE), *(path for path in sys.path if path and Path(path).is_dir())}
    socket = os.environ["DOCKER_HOST"].removeprefix("unix://")
    settings = json.dumps({"sandbox": "docker", "sandboxes": {"image": image}})
    script = "cat given app/.env; touch made; ls /volume || echo ' no more'"
    executor = engine.containers.run(
        image,
        [os.path.realpath(sys.executable), str(HERE / "one_job.py"), "/volume", settings, "0", script],
        volumes=[f"{volume.name}:/volume", f"{socket}:/engine.sock", *(f"{path}:{path}:ro" for path in code)],
        environment={"PYTHONPATH": ":".join(sys.path), "DOCKER_HOST": "unix:///engine.sock"},
        user="0",
        network_mode="none",
        detach=True,
    )
    try:
        assert executor.wait()["StatusCode"] == 0, executor.logs()
        output = executor.logs(stderr=False)
    finally:
        executor.remove(force=True)
        volume.remove(force=True)

    seen = json.loads(output)
    assert "given" in seen["outputs"][0] and "no more" in seen["outputs"][0]
    assert "hunter2" not in seen["outputs"][0]
    assert "made" in seen["owners"]


def test_a_command_leaves_no_set_user_id_file_in_a_folder_of_roots(image, start_server, model):
    if os.geteuid():
        pytest.skip("only root can make a folder that root owns")
    workspace = start_server({"sandbox": "docker", "sandboxes": {"image": image}}).workspace()
    script = "id -u; cp /bin/true tool; chmod u+s tool; chmod g+s tool; grep filters /proc/1/status; exit 3"

    made, missing = results_of(
        workspace, model, *(call("execute_command", command=line) for line in (f"sh -c '{script}'", "absent"))
    )

    assert (workspace.root / "tool").stat().st_mode & 0o7777 == 0o755
    assert made["text"].startswith("0\n") and made["text"].count("not permitted") == 2
    assert int(re.search(r"filters:\s(\d+)", made["text"])[1]) >= 2  # Docker's own is still there.
    assert "status 3" in made["text"]
    assert "No such file" in missing["text"]


def test_setup_builds_the_image_from_the_installed_package(engine, image, tmp_path):
    tag = unique("cogward-sandbox")
    arguments = [f"--build-arg=BASE={docker_image()}", "--build-arg=PROGRAMS=python3:python3 node:nodejs"]
    env = clean_environment() | {"COGWARD_DATA": str(tmp_path), "COGWARD_SANDBOXES_IMAGE": tag}

    subprocess.run([*COGWARD, "setup", "--sandbox-image", *arguments], env=env, cwd=tmp_path, check=True)

    assert engine.images.get(tag).attrs["Config"]["User"] == "65534:65534"
    engine.images.remove(tag)

"""Work on all that an install holds by now."""

from timing import stopwatch

from sweep.trial import Trial, in_parallel


def _count_events(t: Trial) -> None:
    t.counted(t.server.sql("select count(*) from log.events")[0][0], "events")


def audit(t: Trial) -> None:
    workspace = t.workspace()
    in_parallel(lambda task: t.finish(workspace, task), [t.inputs.steps(8) for _ in range(50 * t.scale)])
    t.api.post("/audit/checkpoints")
    _count_events(t)
    t.get("The audit's newest page", "/audit")
    t.get("Its page of a tool that was never used", "/audit", tool="nothing")
    t.get("Its page of denials in a workspace", f"{workspace.path}/audit", decision="DENY")
    t.time("Suggest rules", lambda: t.api.post("/policy/suggest", {}))
    t.cli("audit export")
    t.cli("audit verify")
    t.page("The audit's page", "/audit", "read_file")
    t.page("The runs' page", "/runs", workspace.name)


def backup(t: Trial) -> None:
    _count_events(t)
    file, folder = t.server.folder / "backup.tar.gz", t.server.folder / "restored"
    t.cli("backup", file)
    elsewhere = {"COGWARD_DATA": str(folder)}
    t.measure("`restore`", "CLI", lambda: stopwatch(lambda: t.server.cli("restore", file, env=elsewhere)), 1)
    t.cli("rebuild")

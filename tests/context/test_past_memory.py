from harness.memory import branches, save
from harness.replays import start_replay


def test_a_replay_reads_old_versions_from_an_outside_store(contextverse, model):
    workspace = contextverse.workspace()
    save(workspace.api, note := f"{branches(workspace)['shared']}/note.md", "The first version.")
    run = workspace.run(prompt := model.script("Done."))
    save(workspace.api, note, "The second version.")

    start_replay(workspace, run)

    original, replayed = model.requests(prompt)
    assert "The first version." in replayed["messages"][0]["content"]
    assert replayed == original

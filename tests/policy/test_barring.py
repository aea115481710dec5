import pytest

from cogward_policy.barring import bars
from cogward_policy.rules.reading import read
from cogward_proto import catalog
from harness.model import call


@pytest.mark.parametrize(
    ("tool", "default", "rules", "barred"),
    [
        ("write_file", "DENY", "{tool: read_file, action: ALLOW}", True),
        ("write_file", "ALLOW", "{effects: writes_files, action: DENY}, {tool: '*', action: ALLOW}", True),
        ("write_file", "ALLOW", "{tool: write_file, paths: src/, action: DENY}", False),
        ("write_file", "DENY", "{tool: write_file, paths: src/, action: DENY}", True),
        ("write_file", "DENY", "{paths: src/, action: PROMPT}, {tool: write_file, action: DENY}", False),
        ("write_file", "DENY", "{effects: reads, action: ALLOW}", True),
        ("save_instruction", "DENY", "{effects: changes_setup, action: PROMPT}", False),
        ("save_instruction", "ALLOW", "{effects: changes_setup, action: DENY}", False),
    ],
)
def test_a_tool_is_barred_only_if_no_arguments_could_get_it_through(tool, default, rules, barred):
    policy = read(f"{{default_action: {default}, rules: [{rules}]}}", "policy")

    assert bars(policy, catalog.tools()[tool]) is barred


def test_a_barred_tool_is_not_offered_until_the_policy_changes_and_its_rule_still_denies_it(workspace, model):
    def offered(*steps):
        run = workspace.run(prompt := model.script(*steps))
        return run, {tool["function"]["name"] for tool in model.requests(prompt)[0]["tools"]}

    text = "{default_action: ALLOW, rules: [{name: frozen, tool: write_file, action: DENY}]}"
    saved = workspace.api.put(f"{workspace.path}/policy", {"text": text, "version": 0})
    run, without = offered(call("write_file", path="a", content=""))
    workspace.api.put(f"{workspace.path}/policy", {"text": None, "version": saved["version"]})

    assert workspace.api.timeline(run, "decision")[0]["rule"] == "workspace:frozen"
    assert offered()[1] - without == {"write_file"}

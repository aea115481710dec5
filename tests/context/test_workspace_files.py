from harness.api import unique


def test_a_file_binds_and_exports_contextverses_instructions_but_cannot_write_them(contextverse):
    api, name = contextverse.api, unique("ws")
    agents = "agents: [{name: orchestrator, role: Lead., model: scripted}]"
    file = f"name: {name}\n{agents}\ninstructions: {{style: Be brief.}}\nbindings: [{{path: instructions/style}}]"
    assert "save this text first" in api.post("/apply", {"text": file}, expect=409)["detail"]
    api.get(f"/workspaces/{name}", expect=404)
    api.put("/instructions/style", {"text": "Be brief."})
    assert api.post("/apply", {"text": file})["applied"]
    assert "style: Be brief." in api.get(f"/workspaces/{name}/export")["text"]

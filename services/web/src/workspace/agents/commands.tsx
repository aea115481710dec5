import { api } from "@/api";
import { Check, FormDialog, NameField, openDialog, setParams, TextArea, type Values } from "@/ui";
import { show } from "../bench/moves";
import { ModelField } from "../ModelField";

export function inspect(agent: string) {
  setParams({ agent }, true);
  show("inspector");
}

/** `from` is the orchestrator's name. */
export function addAgent(workspace: string, from: string) {
  const params = { path: { workspace } };
  async function create(form: Values) {
    const name = form.text("name");
    await api.POST("/workspaces/{workspace}/agents", {
      params,
      body: { name, role: form.text("role"), model: form.optional("model") },
    });
    if (form.flag("wired"))
      await api.POST("/workspaces/{workspace}/wires", { params, body: { source: from, target: name } });
  }
  openDialog(
    <FormDialog title="New agent" submit="Create" onSubmit={create}>
      <NameField />
      <TextArea
        label="Role"
        name="role"
        rows={5}
        required
        hint="What it is for and how it should work. This begins its prompt."
      />
      <ModelField fallback="The same as the orchestrator" />
      <Check name="wired" label={`Let ${from} delegate to it`} defaultChecked />
    </FormDialog>,
  );
}

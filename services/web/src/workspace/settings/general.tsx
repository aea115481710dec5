import { api } from "@/api";
import {
  Button,
  confirm,
  Form,
  NameField,
  navigate,
  Notice,
  Section,
  TextArea,
  TextField,
  toast,
  type Values,
} from "@/ui";
import { useWorkspace } from "../current";
import { FolderField } from "../NewWorkspace";
import type { SettingsTab } from "../Settings";

function General() {
  const { name, description, root, hidden, path, mayOwn } = useWorkspace();

  async function save(form: Values) {
    const folder =
      form.flag("root") && (form.optional("root") ?? null) !== root ? { root: form.optional("root") ?? null } : {};
    const body = {
      name: form.text("name"),
      description: form.text("description"),
      hidden: form.lines("hidden"),
      ...folder,
    };
    await api.PATCH("/workspaces/{workspace}", { params: { path }, body });
    navigate(`/workspaces/${body.name}/settings`, { replace: true });
    toast("Saved");
  }

  async function remove() {
    await api.DELETE("/workspaces/{workspace}", { params: { path } });
    navigate("/workspaces");
  }

  const lost = `Its agents, threads and memory will be deleted. ${root ? `The folder ${root} stays` : "So will its files"}. Its audit record stays.`;
  return (
    <div className="columns">
      <fieldset className="card padded stack" disabled={!mayOwn}>
        {!mayOwn && <Notice>Only its owner or an admin can change these.</Notice>}
        <Form submit="Save" onSubmit={save}>
          <NameField defaultValue={name} />
          <TextField label="Description" name="description" maxLength={500} defaultValue={description} />
          <FolderField current={root} />
          <TextArea
            label="Hidden paths"
            name="hidden"
            className="mono"
            rows={8}
            defaultValue={hidden.join("\n")}
            hint="One pattern a line. No tool reads or lists what matches."
          />
        </Form>
      </fieldset>
      {mayOwn && (
        <div className="card padded">
          <Section title="Delete this workspace" lead={lost}>
            <div className="row">
              <Button tone="danger" onClick={() => confirm(`Delete ${name}?`, lost, "Delete", remove)}>
                Delete {name}
              </Button>
            </div>
          </Section>
        </div>
      )}
    </div>
  );
}

export default { label: "General", order: 1, view: General } satisfies SettingsTab;

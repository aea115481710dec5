import { Plus } from "lucide-react";
import { api } from "@/api";
import { useMe } from "@/shell/session";
import { Button, FormDialog, NameField, navigate, openDialog, TextField, type Values } from "@/ui";
import { ModelField } from "./ModelField";

export function FolderField({ current }: { current?: string | null }) {
  if (useMe().role !== "admin") return null;
  const hint = "An existing folder on the server, as an absolute path. Left empty, Cogward keeps the files.";
  return (
    <TextField label="Folder" name="root" className="mono" pattern="/.*" defaultValue={current ?? ""} hint={hint} />
  );
}

async function create(form: Values) {
  const body = {
    name: form.text("name"),
    model: form.text("model"),
    description: form.text("description"),
    root: form.optional("root"),
  };
  await api.POST("/workspaces", { body });
  navigate(`/workspaces/${body.name}`);
}

export function NewWorkspace() {
  const dialog = (
    <FormDialog title="New workspace" submit="Create" onSubmit={create}>
      <NameField />
      <TextField label="Description" name="description" maxLength={500} />
      <ModelField label="The orchestrator's model" />
      <FolderField />
    </FormDialog>
  );
  return (
    <Button icon={Plus} tone="primary" onClick={() => openDialog(dialog)}>
      New workspace
    </Button>
  );
}

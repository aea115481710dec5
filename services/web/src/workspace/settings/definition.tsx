import { Copy, Download } from "lucide-react";
import { useState } from "react";
import { api, useGet } from "@/api";
import { Button, CodeEditor, download, Form, FormDialog, Loaded, NameField, navigate, openDialog, Section } from "@/ui";
import { useWorkspace } from "../current";
import { reviewFile } from "../Plan";
import type { SettingsTab } from "../Settings";

function Definition() {
  const { name, path, mayOwn } = useWorkspace();
  const query = useGet("/workspaces/{workspace}/export", { path });
  const [draft, setDraft] = useState<string>();

  async function clone(copy: string) {
    await api.POST("/workspaces/{workspace}/clone", { params: { path }, body: { name: copy } });
    navigate(`/workspaces/${copy}`);
  }

  const cloning = (
    <FormDialog title={`Clone ${name}`} submit="Clone" onSubmit={(form) => clone(form.text("name"))}>
      <p className="muted">You get a workspace of your own with the same agents, wires, gear grants and policy.</p>
      <NameField defaultValue={`${name}-copy`} />
    </FormDialog>
  );

  return (
    <Loaded query={query}>
      {({ text }) => (
        <Section
          title="As a file"
          lead={
            <>
              What <code>cogward apply</code> reads. It holds no secrets, approvals, conversation or memory.
            </>
          }
          actions={
            <>
              <Button icon={Download} onClick={() => download(`${name}.yaml`, text)}>
                Download
              </Button>
              <Button icon={Copy} onClick={() => openDialog(cloning)}>
                Clone
              </Button>
            </>
          }
        >
          <Form
            submit="Review the changes"
            disabled={!mayOwn || draft === undefined}
            onSubmit={() => reviewFile(draft!, () => setDraft(undefined))}
          >
            <CodeEditor
              label="The workspace as YAML"
              language="yaml"
              value={draft ?? text}
              onChange={setDraft}
              readOnly={!mayOwn}
              height="56vh"
              wrap
            />
          </Form>
        </Section>
      )}
    </Loaded>
  );
}

export default { label: "Definition", order: 3, view: Definition } satisfies SettingsTab;

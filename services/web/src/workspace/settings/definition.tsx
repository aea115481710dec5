import { Copy, Download } from "lucide-react";
import { useState } from "react";
import { api, dataOf, type Schemas, useGet } from "@/api";
import {
  Badge,
  Button,
  CodeEditor,
  Diff,
  download,
  Form,
  FormDialog,
  Loaded,
  NameField,
  navigate,
  openDialog,
  Section,
  toast,
} from "@/ui";
import { useWorkspace } from "../current";
import type { SettingsTab } from "../Settings";

const TONES = { add: "good", change: "warn", remove: "bad" } as const;

function Plan({ plan, onApply }: { plan: Schemas["WorkspacePlan"]; onApply: () => Promise<void> }) {
  return (
    <FormDialog
      wide
      title={`Changes to ${plan.workspace}`}
      submit="Apply"
      disabled={!plan.changes.length}
      onSubmit={onApply}
    >
      {!plan.changes.length && <p className="muted">The workspace already matches.</p>}
      {plan.changes.map(({ action, kind, name, diff }) => (
        <div key={`${kind} ${name}`} className="stack tight">
          <div className="row">
            <Badge tone={TONES[action]}>{action}</Badge> {kind} <code>{name}</code>
          </div>
          {diff && <Diff patch={diff} />}
        </div>
      ))}
    </FormDialog>
  );
}

function Definition() {
  const { name, path, mayOwn } = useWorkspace();
  const query = useGet("/workspaces/{workspace}/export", { path });
  const [draft, setDraft] = useState<string>();

  async function review(text: string) {
    const plan = await dataOf(api.POST("/apply", { body: { text, dry_run: true } }));
    async function apply() {
      await api.POST("/apply", { body: { text, digest: plan.digest } });
      setDraft(undefined);
      toast(`Applied to ${plan.workspace}`);
    }
    openDialog(<Plan plan={plan} onApply={apply} />);
  }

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
          <Form submit="Review the changes" disabled={!mayOwn || draft === undefined} onSubmit={() => review(draft!)}>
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

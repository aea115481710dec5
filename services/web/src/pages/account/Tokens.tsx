import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { api, dataOf, type Schemas, useList } from "@/api";
import {
  Badge,
  Button,
  Check,
  confirm,
  Empty,
  FormDialog,
  openDialog,
  Section,
  SelectField,
  Table,
  TextField,
  Time,
  type Values,
} from "@/ui";
import { showOnce } from "../parts/figures";
import { useWorkspaces } from "../parts/scope";

type Token = Schemas["ApiToken"];

const SCOPES = {
  work: "Work: start runs and change files",
  view: "View: read only",
  full: "Full: all that its user may do",
};

/** For oneself or, by an admin, for `user`. */
export function TokenForm({ user, workspace }: { user?: Schemas["User"]; workspace?: string }) {
  const workspaces = useWorkspaces().items;
  const [narrow, setNarrow] = useState(!!workspace);
  async function issue(values: Values) {
    const body = {
      name: values.text("name"),
      scope: values.text("scope") as Token["scope"],
      days: values.number("days"),
      workspaces: narrow ? values.all("workspaces") : null,
    };
    if (body.workspaces?.length === 0) throw new Error("choose at least one workspace");
    const { token } = await dataOf(
      user
        ? api.POST("/users/{user}/tokens", { params: { path: { user: user.id } }, body })
        : api.POST("/tokens", { body }),
    );
    showOnce(`The token ${body.name}`, token, "Programs send it as a Bearer token; the CLI reads COGWARD_TOKEN.");
  }
  return (
    <FormDialog title={user ? `New token for ${user.name}` : "New token"} submit="Make the token" onSubmit={issue}>
      <div className="fields">
        <TextField label="Name" name="name" required placeholder="ci" />
        <TextField label="Days until it expires" name="days" type="number" min={1} required defaultValue={90} />
      </div>
      <SelectField label="Scope" name="scope" options={SCOPES} />
      <Check
        label="Only in the workspaces that I choose"
        checked={narrow}
        onChange={(e) => setNarrow(e.target.checked)}
      />
      {narrow && (
        <div className="card padded stack tight" role="group" aria-label="Workspaces">
          {workspaces.map(({ id, name }) => (
            <Check key={id} label={name} name="workspaces" value={name} defaultChecked={name === workspace} />
          ))}
        </div>
      )}
    </FormDialog>
  );
}

const revoke = (token: Token) =>
  confirm(`Revoke ${token.name}?`, "Its streams close, and the runs that it started are cancelled.", "Revoke", () =>
    api.DELETE("/tokens/{token}", { params: { path: { token: token.id } } }),
  );

export function Tokens({ everyone }: { everyone?: boolean }) {
  const add = (
    <Button icon={Plus} onClick={() => openDialog(<TokenForm />)}>
      New token
    </Button>
  );
  return (
    <Section
      title={everyone ? "Everyone’s API tokens" : "API tokens"}
      lead="A token never has more than its user’s current rights."
      actions={add}
    >
      <Table<Token>
        label="Tokens"
        rows={useList("/tokens", { query: { everyone } })}
        empty={
          <Empty icon={KeyRound} title="No tokens">
            Make one for a script, an editor or the CLI on another machine.
          </Empty>
        }
        columns={[
          { title: "Name", cell: (token) => <strong>{token.name}</strong> },
          ...(everyone ? [{ title: "User", cell: (token: Token) => token.user }] : []),
          {
            title: "Scope",
            cell: (token) => <Badge tone={token.scope === "full" ? "warn" : "muted"}>{token.scope}</Badge>,
          },
          {
            title: "Workspaces",
            kind: "wide",
            cell: (token) => token.workspaces?.join(", ") ?? <span className="muted">All that its user may reach</span>,
          },
          { title: "Made", kind: "figure", cell: (token) => <Time at={token.created_at} /> },
          { title: "Expires", kind: "figure", cell: (token) => <Time at={token.expires_at} /> },
          {
            title: "Actions",
            kind: "actions",
            cell: (token) => (
              <Button tone="quiet" aria-label={`Revoke ${token.name}`} onClick={() => revoke(token)}>
                Revoke
              </Button>
            ),
          },
        ]}
      />
    </Section>
  );
}

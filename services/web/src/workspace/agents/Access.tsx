/** The blueprint's grants as a list and a form, which need no pointer. */
import { Cable, FileText, X } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "@/api";
import { act, Button, Field, FormDialog, IconButton, openDialog, SelectField, TextField } from "@/ui";
import { useAgents, useWorkspace } from "../current";
import { agentNode, type Grants, type Layer, LAYERS, useGrants } from "../grants";

type Agent = Schemas["Agent"];

const ALL_LAYERS = Object.keys(LAYERS) as Layer[];

function GrantDialog({ access, agents, first }: { access: Grants; agents: Agent[]; first: string }) {
  const [agent, setAgent] = useState(first);
  const held = new Set(
    access.grants.filter((grant) => (grant.agent ?? "") === agent && !grant.lapsed).map((grant) => grant.target.id),
  );
  const open = access.targets.filter(
    ({ id, grant, forAll }) => grant && !held.has(id) && (agent ? id !== agentNode(agent) : forAll),
  );
  const who = { ...Object.fromEntries(agents.map(({ name }) => [name, name])), "": "Every agent" };
  return (
    <FormDialog
      title="Grant access"
      submit="Grant"
      onSubmit={(form) => open.find(({ id }) => id === form.raw("target"))!.grant!(agent || undefined)}
    >
      <SelectField label="Who" options={who} value={agent} onChange={(event) => setAgent(event.target.value)} />
      <Field label="May reach" hint={!open.length && "There is nothing more to grant."}>
        {(wiring) => (
          <select name="target" required {...wiring}>
            {[...Map.groupBy(open, (target) => target.layer)].map(([layer, targets]) => (
              <optgroup key={layer} label={LAYERS[layer].name}>
                {targets.map(({ id, label }) => (
                  <option key={id} value={id}>
                    {label}
                  </option>
                ))}
              </optgroup>
            ))}
          </select>
        )}
      </Field>
    </FormDialog>
  );
}

export const askGrant = (access: Grants, agents: Agent[], first = agents[0]!.name) =>
  openDialog(<GrantDialog {...{ access, agents, first }} />);

export function Access({ agent }: { agent: string }) {
  const { mayWork, path } = useWorkspace();
  const agents = useAgents();
  const access = useGrants();
  const binding = (
    <FormDialog
      title={`Give ${agent} a document`}
      submit="Bind"
      onSubmit={(form) =>
        api.POST("/workspaces/{workspace}/bindings", { params: { path }, body: { path: form.text("path"), agent } })
      }
    >
      <TextField
        label="Path"
        name="path"
        className="mono"
        required
        hint="Of a context document, or of a folder for all that are in it."
      />
    </FormDialog>
  );
  const own = access.grants.filter((grant) => (grant.agent ?? agent) === agent);
  return (
    <>
      {ALL_LAYERS.map((layer) => {
        const grants = own.filter((grant) => grant.target.layer === layer);
        return (
          <div key={layer} className="grants" data-layer={layer} role="group" aria-label={LAYERS[layer].name}>
            <span className="label">{LAYERS[layer].name}</span>
            {grants.map(({ target, agent: holder, revoke, lapsed }) => (
              <div key={`${holder} ${target.id}`} className="row">
                <target.icon />
                <span className="grow clip">{target.label}</span>
                {!holder && <small>every agent</small>}
                {lapsed && <small data-tone="warn">lapsed</small>}
                {lapsed && mayWork && target.grant && (
                  <Button tone="quiet" onClick={() => act(() => target.grant!(agent))}>
                    Renew
                  </Button>
                )}
                {mayWork && revoke && (
                  <IconButton icon={X} label={`Revoke ${target.label}`} onClick={() => act(revoke, "Revoked")} />
                )}
              </div>
            ))}
            {!grants.length && <small>{layer === "tools" ? "No gear or MCP server" : "None"}</small>}
          </div>
        );
      })}
      {mayWork && (
        <div className="row">
          <Button icon={Cable} onClick={() => askGrant(access, agents, agent)}>
            Grant access
          </Button>
          <Button icon={FileText} onClick={() => openDialog(binding)}>
            Bind a document
          </Button>
        </div>
      )}
    </>
  );
}

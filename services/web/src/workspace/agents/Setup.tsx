import { api, type Schemas, useGet } from "@/api";
import {
  act,
  Button,
  Check,
  confirm,
  Form,
  Loaded,
  NameField,
  setParams,
  TextArea,
  TextField,
  toast,
  type Values,
} from "@/ui";
import { useWorkspace } from "../current";
import { ModelField } from "../ModelField";

type Props = { agent: Schemas["Agent"] };

const SAMPLING = {
  temperature: { label: "Temperature", min: 0, max: 2, step: "any" },
  top_p: { label: "Top p", min: 0, max: 1, step: "any" },
  top_k: { label: "Top k", min: 1 },
  max_tokens: { label: "Most tokens", min: 1 },
  seed: { label: "Seed", min: 0 },
};
const KNOBS = Object.keys(SAMPLING) as (keyof typeof SAMPLING)[];

function useAgentChange({ id }: Schemas["Agent"]) {
  const params = { path: { ...useWorkspace().path, agent: id } };
  return {
    params,
    change: (body: Schemas["AgentChanges"]) => api.PATCH("/workspaces/{workspace}/agents/{agent}", { params, body }),
  };
}

export function Setup({ agent }: Props) {
  const { mayWork } = useWorkspace();
  const { params, change } = useAgentChange(agent);

  async function save(form: Values) {
    const sampling = Object.fromEntries(KNOBS.map((knob) => [knob, form.number(knob)]));
    await change({ name: form.text("name"), role: form.raw("role"), model: form.text("model"), sampling });
    setParams({ agent: form.text("name") }, true);
    toast("Saved");
  }

  const remove = () =>
    confirm(`Delete ${agent.name}?`, "Its wires and grants go with it.", "Delete", () =>
      api.DELETE("/workspaces/{workspace}/agents/{agent}", { params }),
    );
  return (
    <fieldset disabled={!mayWork}>
      <Form
        submit="Save"
        onSubmit={save}
        actions={
          !agent.orchestrator && (
            <Button tone="danger" onClick={remove}>
              Delete
            </Button>
          )
        }
      >
        <NameField defaultValue={agent.name} />
        <TextArea label="Role" name="role" rows={9} defaultValue={agent.role} />
        <ModelField current={agent.model} />
        <div className="fields">
          {KNOBS.map((knob) => (
            <TextField
              key={knob}
              name={knob}
              type="number"
              placeholder="Default"
              defaultValue={agent.sampling[knob] ?? ""}
              {...SAMPLING[knob]}
            />
          ))}
        </div>
      </Form>
    </fieldset>
  );
}

export function Tools({ agent }: Props) {
  const { mayWork } = useWorkspace();
  const { params, change } = useAgentChange(agent);
  const query = useGet("/workspaces/{workspace}/agents/{agent}/tools", params);
  return (
    <Loaded query={query}>
      {({ items }) => {
        const toggle = (name: string) =>
          act(() =>
            change({ tools: items.filter((tool) => tool.offered !== (tool.name === name)).map((tool) => tool.name) }),
          );
        return (
          <fieldset className="stack tools" disabled={!mayWork}>
            <div className="row">
              <small className="grow">
                {agent.tools
                  ? "Only the ticked tools are offered, even after a new grant."
                  : "Every tool that it may use is offered."}
              </small>
              {agent.tools && <Button onClick={() => act(() => change({ tools: null }))}>Offer all</Button>}
            </div>
            {items.map(({ name, description, offered }) => (
              <Check key={name} label={name} hint={description} checked={offered} onChange={() => toggle(name)} />
            ))}
          </fieldset>
        );
      }}
    </Loaded>
  );
}

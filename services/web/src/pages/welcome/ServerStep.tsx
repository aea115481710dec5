import { useMutation } from "@tanstack/react-query";
import { Radar } from "lucide-react";
import { useState } from "react";
import { api, dataOf, type Schemas, useList } from "@/api";
import { act, Button, Check, Failure, Form, Notice, plural, SelectField, TextField } from "@/ui";
import { ENDPOINTS, type Kind, KINDS } from "../models/kinds";
import { freeName } from "./example";

type Use = (provider: Omit<Schemas["CreateProvider"], "name">) => Promise<void>;

function ProviderForm({ onUse }: { onUse: Use }) {
  const [kind, setKind] = useState<Kind>("openai-compatible");
  return (
    <Form
      submit="Connect"
      onSubmit={(form) =>
        onUse({
          kind,
          endpoint: form.optional("endpoint"),
          api_key: form.optional("key"),
          allow_remote: form.flag("remote"),
        })
      }
    >
      <div className="fields">
        <SelectField
          label="Kind"
          options={KINDS}
          value={kind}
          onChange={(event) => setKind(event.target.value as Kind)}
        />
        <TextField
          label="Address"
          name="endpoint"
          type="url"
          placeholder={ENDPOINTS[kind]}
          required={kind === "openai-compatible"}
        />
      </div>
      <TextField
        label="API key"
        name="key"
        type="password"
        hint="If it needs one. It is stored encrypted and never shown again."
      />
      <Check name="remote" label="Allow prompts to leave this machine" hint="A hosted provider needs this." />
    </Form>
  );
}

function Server({
  server,
  note,
  onChoose,
}: {
  server: { kind: Kind; endpoint: string };
  note: string;
  onChoose: () => unknown;
}) {
  return (
    <button type="button" className="option" onClick={onChoose}>
      <strong>Use {KINDS[server.kind]}</strong>
      <span className="muted">
        <code>{server.endpoint}</code> · {note}
      </span>
    </button>
  );
}

export function ServerStep({ onDone }: { onDone: (provider: string) => void }) {
  const providers = useList("/providers").items;
  const search = useMutation({ mutationFn: () => dataOf(api.POST("/model-discovery")) });
  const [byHand, setByHand] = useState(false);
  const found = search.data?.items.filter(({ endpoint }) => !providers.some((known) => known.endpoint === endpoint));

  const connect: Use = async (given) => {
    const { name } = await dataOf(
      api.POST("/providers", { body: { ...given, name: freeName(given.kind, providers) } }),
    );
    onDone(name);
  };

  return (
    <>
      <p className="muted">Ollama, llama.cpp, LM Studio and vLLM keep your prompts on your own machine.</p>
      {providers.map((known) => (
        <Server key={known.name} server={known} note={`added as ${known.name}`} onChoose={() => onDone(known.name)} />
      ))}
      {found?.map(({ kind, endpoint, models, without_tools = [] }) => (
        <Server
          key={endpoint}
          server={{ kind, endpoint }}
          note={plural(models.length + without_tools.length, "model")}
          onChoose={() => act(() => connect({ kind, endpoint }))}
        />
      ))}
      {search.data?.items.length === 0 && (
        <Notice tone="warn">
          No model server answered. Start one, as with <code>ollama serve</code>, and look again, or add a provider.
        </Notice>
      )}
      <Failure error={search.error} />
      <div className="row">
        <Button
          icon={Radar}
          tone={found?.length || byHand ? undefined : "primary"}
          busy={search.isPending}
          onClick={() => search.mutate()}
        >
          Look on this machine
        </Button>
        <Button aria-expanded={byHand} onClick={() => setByHand(!byHand)}>
          Add a provider
        </Button>
      </div>
      {byHand && <ProviderForm onUse={connect} />}
    </>
  );
}

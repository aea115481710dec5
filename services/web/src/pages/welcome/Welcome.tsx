import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, dataOf, useGet, useList } from "@/api";
import { useAdmin, useMe } from "@/shell/session";
import { Button, Failure, Form, Link, Loading, navigate, Notice, Page, SelectField, TextField } from "@/ui";
import { FIRST_MESSAGE, freeName, openExample } from "./example";
import { ServerStep } from "./ServerStep";
import "./welcome.css";

type StepProps = { n: number; title: string; chosen?: string; onChange?: () => void; children: ReactNode };

function Step({ n, title, chosen, onChange, children }: StepProps) {
  return (
    <li className="card" aria-current={children ? "step" : undefined}>
      <header className="row">
        <span className="number figure">{chosen ? <Check aria-label="done" /> : n}</span>
        <h2 className="grow">{title}</h2>
        {chosen && <code>{chosen}</code>}
        {chosen && onChange && (
          <Button tone="quiet" onClick={onChange}>
            Change
          </Button>
        )}
      </header>
      {children && <div className="stack">{children}</div>}
    </li>
  );
}

function ModelStep({ provider, onDone }: { provider: string; onDone: (model: string) => void }) {
  const offered = useGet("/providers/{provider}/models", { path: { provider } });
  const catalog = useList("/models").items;
  if (offered.isPending) return <Loading />;
  const offers = offered.data?.items ?? [];
  const options = Object.fromEntries(
    offers.map(({ model, tools }) => [model, tools === false ? `${model} (cannot call tools)` : model]),
  );
  async function pick(model: string) {
    const known = catalog.find((other) => other.provider === provider && other.model === model);
    onDone((known ?? (await dataOf(api.POST("/models", { body: { provider, model } })))).name);
  }
  const hint = "Agents need a model that can call tools.";
  return (
    <Form submit="Use this model" onSubmit={(form) => pick(form.text("model"))}>
      <Failure error={offered.error} />
      {offers.length ? (
        <SelectField label="Model" name="model" options={options} hint={hint} />
      ) : (
        <TextField label="Model" name="model" required hint={`The server listed none, so name one. ${hint}`} />
      )}
    </Form>
  );
}

function ExampleStep({ model }: { model: string }) {
  const workspaces = useList("/workspaces").items;
  const me = useMe();
  const name = freeName(me.role === "admin" ? "example" : `example-${me.id.slice(-6)}`, workspaces);
  const own = (
    <Link className="button" href="/workspaces">
      Make my own instead
    </Link>
  );
  return (
    <Form submit="Open the example" actions={own} onSubmit={async () => navigate(await openExample(model, name))}>
      <p className="muted">
        It has an orchestrator, a reviewer, a writer and two small files. Your first message will be:
      </p>
      <blockquote>{FIRST_MESSAGE}</blockquote>
    </Form>
  );
}

function Steps({ ready }: { ready?: { provider: string; name: string } }) {
  const admin = useAdmin();
  const [provider, setProvider] = useState(ready?.provider);
  const [model, setModel] = useState(ready?.name);
  if (!admin && !model) return <Notice>No model is set up yet. Ask an admin to add one.</Notice>;
  const backTo = (kept?: string) => (admin ? () => [setProvider(kept), setModel(undefined)] : undefined);
  return (
    <ol className="steps">
      <Step n={1} title="Find a model server" chosen={provider} onChange={backTo()}>
        {!provider && <ServerStep onDone={setProvider} />}
      </Step>
      <Step n={2} title="Pick a model" chosen={model} onChange={backTo(provider)}>
        {provider && !model && <ModelStep provider={provider} onDone={setModel} />}
      </Step>
      <Step n={3} title="Open the example workspace">
        {model && <ExampleStep model={model} />}
      </Step>
    </ol>
  );
}

export default function Welcome() {
  const models = useList("/models");
  return (
    <div className="welcome">
      <Page title="Welcome to Cogward" lead="Three steps to a first answer from a team of agents.">
        {models.isPending ? <Loading /> : <Steps ready={models.items[0]} />}
      </Page>
    </div>
  );
}

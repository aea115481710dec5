import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Radar, Server, Trash2, Zap } from "lucide-react";
import { api, dataOf, type Schemas, useList } from "@/api";
import {
  Badge,
  Button,
  closeDialog,
  confirm,
  Dialog,
  duration,
  Empty,
  Loaded,
  Menu,
  Notice,
  openDialog,
  plural,
  Section,
  sentence,
  Table,
} from "@/ui";
import { ModelForm } from "./ModelForm";
import { ProviderForm } from "./ProviderForm";

type Provider = Schemas["Provider"];

const ONCE = { gcTime: 0, staleTime: Infinity, retry: false };

function Test({ provider, model }: { provider: string; model?: string }) {
  const queryFn = () =>
    dataOf(api.POST("/providers/{provider}/test", { params: { path: { provider } }, body: { model } }));
  const query = useQuery({ queryKey: ["test", provider, model], queryFn, ...ONCE });
  return (
    <Dialog title={`Test of ${model ?? provider}`}>
      <Loaded query={query}>
        {({ ok, message, ms }) => (
          <Notice tone={ok ? "good" : "bad"}>
            {sentence(message)} <span className="figure muted">{duration(ms)}</span>
          </Notice>
        )}
      </Loaded>
    </Dialog>
  );
}

export const testProvider = (provider: string, model?: string) =>
  openDialog(<Test provider={provider} model={model} />);

function Discovery({ known }: { known: Provider[] }) {
  const query = useQuery({ queryKey: ["discovery"], queryFn: () => dataOf(api.POST("/model-discovery")), ...ONCE });
  function add(found: Schemas["FoundServer"]) {
    closeDialog();
    openDialog(<ProviderForm found={found} />);
  }
  return (
    <Dialog wide title="Model servers on this machine">
      <Loaded query={query}>
        {({ items }) => (
          <Table
            label="Servers found"
            rows={items}
            empty={
              <Empty icon={Radar} title="None was found">
                Start Ollama, LM Studio, llama.cpp or vLLM, and look again.
              </Empty>
            }
            columns={[
              { title: "Endpoint", kind: "wide", cell: (found) => <code>{found.endpoint}</code> },
              { title: "Kind", cell: (found) => found.kind },
              { title: "Offers", cell: (found) => plural(found.models.length, "model") },
              {
                title: "Actions",
                kind: "actions",
                cell: (found) =>
                  known.some(({ endpoint }) => endpoint === found.endpoint) ? (
                    <Badge>added</Badge>
                  ) : (
                    <Button onClick={() => add(found)}>Add</Button>
                  ),
              },
            ]}
          />
        )}
      </Loaded>
    </Dialog>
  );
}

function ProviderActions({ provider }: { provider: Provider }) {
  const { name } = provider;
  const remove = () =>
    confirm(`Remove ${name}?`, "Its stored key is erased too.", "Remove", () =>
      api.DELETE("/providers/{provider}", { params: { path: { provider: name } } }),
    );
  return (
    <>
      <Button tone="quiet" icon={Zap} aria-label={`Test ${name}`} onClick={() => testProvider(name)}>
        Test
      </Button>
      <Menu
        label={`Actions for the provider ${name}`}
        items={[
          { label: "Add one of its models", icon: Plus, run: () => openDialog(<ModelForm provider={name} />) },
          {
            label: "Edit, or change the key",
            icon: Pencil,
            run: () => openDialog(<ProviderForm provider={provider} />),
          },
          { label: "Remove", icon: Trash2, danger: true, run: remove },
        ]}
      />
    </>
  );
}

export function Providers() {
  const providers = useList("/providers");
  const actions = (
    <>
      <Button icon={Radar} onClick={() => openDialog(<Discovery known={providers.items} />)}>
        Find local servers
      </Button>
      <Button icon={Plus} onClick={() => openDialog(<ProviderForm />)}>
        Add a provider
      </Button>
    </>
  );
  return (
    <Section title="Providers" lead="Keys are stored encrypted, and are never shown again." actions={actions}>
      <Table
        label="Providers"
        rows={providers}
        empty={<Empty icon={Server} title="No providers yet" />}
        columns={[
          { title: "Name", cell: (row) => <strong>{row.name}</strong> },
          { title: "Kind", cell: (row) => row.kind },
          { title: "Endpoint", kind: "wide", cell: (row) => <code className="muted">{row.endpoint}</code> },
          {
            title: "Key",
            cell: (row) => (row.key_id ? "Stored" : row.api_key_env ? <code>${row.api_key_env}</code> : "None"),
          },
          { title: "Actions", kind: "actions", cell: (row) => <ProviderActions provider={row} /> },
        ]}
      />
    </Section>
  );
}

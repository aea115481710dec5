import { Cpu, Pencil, Plus, Trash2, Zap } from "lucide-react";
import { api, type Schemas, useList } from "@/api";
import { useAdmin } from "@/shell/session";
import { Badge, Button, confirm, count, Empty, Menu, openDialog, Page, Section, Table } from "@/ui";
import { ModelForm } from "./ModelForm";
import { Providers, testProvider } from "./Providers";
import { TeamLimits } from "./TeamLimits";

type Model = Schemas["ListedModel"];

const price = (amount: number | null | undefined) =>
  amount == null ? "–" : `$${amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 6 })}`;

function ModelMenu({ model }: { model: Model }) {
  const remove = () =>
    confirm(`Remove ${model.name}?`, "Its recorded spend stays.", "Remove", () =>
      api.DELETE("/models/{model}", { params: { path: { model: model.name } } }),
    );
  return (
    <Menu
      label={`Actions for the model ${model.name}`}
      items={[
        { label: "Edit, and set prices", icon: Pencil, run: () => openDialog(<ModelForm model={model} />) },
        { label: "Test with a short prompt", icon: Zap, run: () => testProvider(model.provider, model.model) },
        { label: "Remove", icon: Trash2, danger: true, run: remove },
      ]}
    />
  );
}

export default function Models() {
  const admin = useAdmin();
  const add = admin && (
    <Button tone="primary" icon={Plus} onClick={() => openDialog(<ModelForm />)}>
      Add a model
    </Button>
  );
  return (
    <Page
      title="Models"
      lead="What agents think with. A prompt leaves your network only for a provider that is allowed to be remote."
      actions={add}
    >
      <Section title="Catalog" lead="Prices are for a million tokens.">
        <Table
          label="Models"
          rows={useList("/models")}
          empty={
            <Empty icon={Cpu} title="No models yet">
              {admin ? "Add a provider below, then one of its models." : "An admin can add one."}
            </Empty>
          }
          columns={[
            {
              title: "Name",
              kind: "wide",
              cell: (model) => (
                <>
                  <strong>{model.name}</strong>{" "}
                  {model.model !== model.name && <code className="muted">{model.model}</code>}
                </>
              ),
            },
            { title: "Provider", cell: (model) => model.provider },
            {
              title: "Reach",
              cell: (model) => (
                <Badge tone={model.allow_remote ? "warn" : "good"}>
                  {model.allow_remote ? "may be remote" : "local only"}
                </Badge>
              ),
            },
            { title: "Window", kind: "figure", cell: (model) => (model.window ? count(model.window) : "default") },
            { title: "Input", kind: "figure", cell: (model) => price(model.prices?.input) },
            { title: "Cached", kind: "figure", cell: (model) => price(model.prices?.cached ?? model.prices?.input) },
            { title: "Output", kind: "figure", cell: (model) => price(model.prices?.output) },
            { title: "Actions", kind: "actions", cell: (model) => admin && <ModelMenu model={model} /> },
          ]}
        />
      </Section>
      {admin && <Providers />}
      <TeamLimits />
    </Page>
  );
}

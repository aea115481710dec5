import { ChartColumn, Download } from "lucide-react";
import { useState } from "react";
import { API, type Schemas, useGet, useWhole } from "@/api";
import { useMe } from "@/shell/session";
import { count, Empty, Loaded, money, Page, plural, Section, Segmented, Stat, Table, Tabs, useParam } from "@/ui";
import { Meter } from "../parts/figures";
import { ChoiceFilter, DayFilter } from "../parts/inputs";
import { optionsOf, useWorkspaces } from "../parts/scope";
import { Budgets } from "./Budgets";
import { Chart, MOST_SERIES } from "./Chart";

type Sum = Schemas["SpendTotal"];
type Query = { since: string; until?: string; workspace?: string; model?: string; team?: string; user?: string };

const GROUPS = { model: "Model", workspace: "Workspace", agent: "Agent", user: "Person", team: "Team" };
type Group = keyof typeof GROUPS;

const MEASURES = {
  cost: { of: (sum: Sum) => sum.cost ?? 0, format: money },
  tokens: { of: (sum: Sum) => (sum.input_tokens ?? 0) + (sum.output_tokens ?? 0), format: count },
};

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toJSON().slice(0, 10);

function nameOf(row: Schemas["SpendRow"], by: Group) {
  if (by === "agent" && row.agent) return row.workspace ? `${row.agent} in ${row.workspace}` : row.agent;
  return row[by] ?? (by === "team" ? "No team" : "Not named");
}

function Totals({ total }: { total: Sum }) {
  const cached =
    total.cached_tokens &&
    total.input_tokens &&
    `${Math.round((100 * total.cached_tokens) / total.input_tokens)}% cached`;
  return (
    <div className="stats">
      <Stat
        label="Cost"
        value={money(total.cost)}
        note={!!total.unpriced_calls && `Leaves out ${plural(total.unpriced_calls, "call")} with no price`}
      />
      <Stat label="Input tokens" value={count(total.input_tokens)} note={cached || undefined} />
      <Stat label="Output tokens" value={count(total.output_tokens)} />
      <Stat
        label="Model calls"
        value={count(total.calls)}
        note={!!total.unreported_calls && `${total.unreported_calls} reported no usage`}
      />
    </div>
  );
}

function Breakdown({ report, by, query }: { report: Schemas["SpendReport"]; by: Group; query: Query }) {
  const [chosen, choose] = useState<keyof typeof MEASURES>();
  const measure = chosen ?? (report.total.cost ? "cost" : "tokens");
  const { of, format } = MEASURES[measure];
  const daily = useWhole("/spend", { query: { ...query, by: ["day", by], top: MOST_SERIES } });
  const rows = [...useWhole("/spend", { query: { ...query, by: [by] } }).items].sort((a, b) => of(b) - of(a));
  return (
    <>
      <Section
        title="By day"
        lead={by === "team" && "Someone in two teams counts in both, and once in the totals."}
        actions={
          <Segmented label="Measure" value={measure} onChange={choose} options={{ cost: "Cost", tokens: "Tokens" }} />
        }
      >
        <Loaded query={daily}>
          {(days) => (
            <Chart
              since={report.since}
              until={report.until}
              format={format}
              series={[...new Set(rows.map((row) => nameOf(row, by)))]}
              points={days.map((row) => ({ day: row.day!, series: row.others ? "" : nameOf(row, by), value: of(row) }))}
            />
          )}
        </Loaded>
      </Section>
      <Table
        label="Spend"
        rows={rows}
        empty={null}
        columns={[
          { title: GROUPS[by], cell: (row) => <strong>{nameOf(row, by)}</strong> },
          {
            title: `Share of ${measure}`,
            kind: "wide",
            cell: (row) => <Meter label={nameOf(row, by)} share={of(row) / of(report.total)} />,
          },
          { title: "Calls", kind: "figure", cell: (row) => count(row.calls) },
          { title: "Input", kind: "figure", cell: (row) => count(row.input_tokens) },
          { title: "Output", kind: "figure", cell: (row) => count(row.output_tokens) },
          { title: "Cost", kind: "figure", cell: (row) => money(row.cost) },
        ]}
      />
    </>
  );
}

function Filters() {
  const me = useMe();
  const leads = me.role !== "member";
  const workspaces = useWorkspaces().items;
  const models = useWhole("/models").items;
  const teams = useWhole("/teams", undefined, { enabled: leads }).items;
  const users = useWhole("/users", undefined, { enabled: leads }).items;
  return (
    <div className="row">
      <DayFilter param="since" label="From" fallback={daysAgo(29)} />
      <DayFilter param="until" label="to" fallback={daysAgo(0)} />
      <span className="grow" />
      <ChoiceFilter param="workspace" label="Workspace" options={optionsOf(workspaces, "All workspaces")} />
      <ChoiceFilter param="model" label="Model" options={optionsOf(models, "All models")} />
      {leads && <ChoiceFilter param="team" label="Team" options={optionsOf(teams, "All teams")} />}
      <ChoiceFilter param="user" label="Person" options={optionsOf(leads ? users : [me], "Everyone")} />
    </div>
  );
}

function Report() {
  const [by, setBy] = useParam<Group>("by", "model");
  const given = {
    since: useParam("since")[0] || daysAgo(29),
    until: useParam("until")[0],
    workspace: useParam("workspace")[0],
    model: useParam("model")[0],
    team: useParam("team")[0],
    user: useParam("user")[0],
  };
  const filters = Object.entries(given).filter(([, value]) => value);
  const query = Object.fromEntries(filters) as Query;
  return (
    <>
      <div className="stack">
        <Filters />
        <div className="row">
          <span className="muted">Group by</span>
          <Segmented label="Group by" value={by} onChange={setBy} options={GROUPS} />
          <span className="grow" />
          <a
            className="button"
            download="spend.csv"
            href={`${API}/spend.csv?${new URLSearchParams([...filters, ["by", "day"], ["by", by]])}`}
          >
            <Download />
            Download CSV
          </a>
        </div>
      </div>
      <Loaded query={useGet("/spend", { query: { ...query, by: [by] } })}>
        {(report) =>
          report.total.calls ? (
            <>
              <Totals total={report.total} />
              <Breakdown report={report} by={by} query={query} />
            </>
          ) : (
            <div className="card">
              <Empty icon={ChartColumn} title="No model was called in these days" />
            </div>
          )
        }
      </Loaded>
    </>
  );
}

export default function Spend() {
  const [show, setShow] = useParam<"report" | "budgets">("show", "report");
  return (
    <Page title="Spend" lead="The tokens and cost of every model call that you may see. Days are UTC’s.">
      <Tabs label="Show" value={show} onChange={setShow} options={{ report: "Report", budgets: "Budgets" }} />
      {show === "report" ? <Report /> : <Budgets />}
    </Page>
  );
}

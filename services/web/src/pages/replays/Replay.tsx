import { Square } from "lucide-react";
import { api, type Schemas, useGet } from "@/api";
import {
  act,
  Badge,
  Button,
  count,
  duration,
  Link,
  Loaded,
  money,
  Page,
  plural,
  Section,
  Stat,
  Table,
  tokensIn,
  type Tone,
  useParam,
} from "@/ui";
import { Listed, Meter } from "../parts/figures";
import { allows, useWorkspaces } from "../parts/scope";
import { Comparison } from "./Comparison";

type Report = Schemas["Replay"];
type Replayed = Schemas["ReplayedRun"];

const VERDICTS: Record<string, [string, Tone]> = {
  same: ["same calls", "good"],
  fewer: ["fewer calls", "accent"],
  parted: ["parted", "warn"],
  failed: ["failed", "bad"],
};

function Verdict({ value, runs }: { value: string; runs?: number }) {
  const [words, tone] = VERDICTS[value] ?? [value, "muted"];
  return <Badge tone={tone}>{runs ? `${runs} ${words}` : words}</Badge>;
}

export const Verdicts = ({ of }: { of: Report }) => (
  <Listed>
    {Object.entries(of.verdicts).map(
      ([verdict, runs]) => runs > 0 && <Verdict key={verdict} value={verdict} runs={runs} />,
    )}
  </Listed>
);

export const titleOf = ({ agent, models, new_role }: Report) =>
  `${agent} on ${models.join(", ")}${new_role ? ", with a new role" : ""}`;

function Totals({ replay }: { replay: Report }) {
  const { original, replayed, compared, total, verdicts } = replay;
  const pair = (
    label: string,
    of: (effort: Schemas["Effort"]) => number | null,
    format: (n: number | null) => string,
  ) => {
    const [before, after] = [of(original), of(replayed)];
    const change = before && after !== null ? Math.round((100 * (after - before)) / before) : 0;
    const note = `was ${format(before)}${change ? `, ${change > 0 ? "+" : "−"}${Math.abs(change)}%` : ""}`;
    return <Stat label={label} value={format(after)} note={note} />;
  };
  return (
    <div className="stack tight">
      <div className="stats">
        <Stat
          label="Same calls"
          value={`${verdicts.same ?? 0} of ${total}`}
          note={`${plural(replay.same_answers, "answer")} word for word`}
        />
        {pair("Tokens", tokensIn, count)}
        {pair("Cost", (effort) => effort.cost, money)}
        {pair("Model time", (effort) => effort.model_ms, duration)}
      </div>
      <small>
        Tokens, cost and time cover the {plural(compared, "run")} that both sides answered. The whole replay used{" "}
        {count(tokensIn(replay.spent))} tokens
        {replay.spent.cost !== null && ` and cost ${money(replay.spent.cost)}`}.
        {original.unpriced_calls + replayed.unpriced_calls > 0 &&
          " Costs leave out calls to a model that has no prices."}
      </small>
    </div>
  );
}

function Runs({ runs, shown, onShow }: { runs: Replayed[]; shown: Replayed; onShow: (id: string) => void }) {
  const pair = (title: string, figure: (effort: Schemas["Effort"]) => string) => ({
    title,
    kind: "figure" as const,
    cell: (run: Replayed) => (
      <>
        <span className="muted">{figure(run.original.effort)} →</span> {figure(run.effort)}
      </>
    ),
  });
  return (
    <div className="replayed">
      <Table
        label="Replayed runs"
        rows={runs}
        empty={null}
        columns={[
          { title: "Verdict", cell: (run) => <Verdict value={run.verdict} /> },
          {
            title: "Task",
            kind: "wide",
            cell: (run) => (
              <button type="button" className="opener" aria-current={run === shown} onClick={() => onShow(run.id)}>
                {run.input ?? "Forgotten"}
              </button>
            ),
          },
          {
            title: "Calls matched",
            kind: "figure",
            cell: (run) => `${run.matched_calls} of ${run.original.effort.tool_calls}`,
          },
          pair("Tokens", (effort) => count(tokensIn(effort))),
          pair("Cost", (effort) => money(effort.cost)),
          pair("Time", (effort) => duration(effort.model_ms)),
        ]}
      />
    </div>
  );
}

function Body({ replay }: { replay: Report }) {
  const [asked, show] = useParam("run");
  const { runs = [], verdicts, total } = replay;
  const shown = runs.find(({ id }) => id === asked) ?? runs[0];
  return (
    <>
      {replay.status === "running" && (
        <Meter label="Replaying" share={1 - ((verdicts.queued ?? 0) + (verdicts.running ?? 0)) / total} />
      )}
      {replay.compared > 0 && <Totals replay={replay} />}
      {shown && <Runs runs={runs} shown={shown} onShow={show} />}
      {shown && (
        <Section title="Side by side">
          <Comparison key={shown.id + shown.verdict} run={shown} />
        </Section>
      )}
    </>
  );
}

export function Replay({ workspace, id }: { workspace: string; id: string }) {
  const params = { path: { workspace, replay: id } };
  const running = useGet("/workspaces/{workspace}/replays/{replay}", params).data?.status === "running";
  const query = useGet("/workspaces/{workspace}/replays/{replay}", params, { refetchInterval: running && 1000 });
  const may = useWorkspaces().items.some((one) => [one.name, one.id].includes(workspace) && allows(one, "mayWork"));
  const actions = (
    <>
      <Link href={`/replays?workspace=${workspace}`}>All replays</Link>
      {running && may && (
        <Button
          icon={Square}
          onClick={() => act(() => api.POST("/workspaces/{workspace}/replays/{replay}/cancel", { params }))}
        >
          Stop
        </Button>
      )}
    </>
  );
  return (
    <Page
      title="Replay"
      lead={
        query.data && (
          <>
            {titleOf(query.data)} <Verdicts of={query.data} />
          </>
        )
      }
      actions={actions}
    >
      <Loaded query={query}>{(replay) => <Body replay={replay} />}</Loaded>
    </Page>
  );
}

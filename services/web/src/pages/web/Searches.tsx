import { Globe, PowerOff } from "lucide-react";
import { api, useGet, useList } from "@/api";
import { useAdmin } from "@/shell/session";
import { Badge, Button, confirm, Empty, Facts, Link, Loaded, Page, Section, sentence, Table, Time } from "@/ui";
import { InWorkspace, useWorkspaces, within, type Workspace } from "../parts/scope";

const switchOff = () =>
  confirm(
    "Switch the web off?",
    <>
      Every search stops at once, in every workspace. It cannot be switched on from here: the operator must run{" "}
      <code>cogward web resume</code> on the server.
    </>,
    "Switch off",
    () => api.POST("/web/off"),
  );

function Record({ workspace }: { workspace?: Workspace }) {
  const { nameOf } = useWorkspaces();
  return (
    <Table
      label="Searches"
      rows={useList(
        workspace ? "/workspaces/{workspace}/web/searches" : "/web/searches",
        within(workspace?.name ?? ""),
      )}
      empty={
        <Empty icon={Globe} title="No query has been sent">
          An agent needs a web grant, made on its workspace’s blueprint, and a person approves each query.
        </Empty>
      }
      columns={[
        {
          title: "Query",
          kind: "wide",
          cell: (row) => (
            <Link href={`/runs/${row.run_id}`} className="whole">
              {row.query ?? "Erased"}
            </Link>
          ),
        },
        { title: "Agent", cell: (row) => `${row.agent} in ${nameOf(row.workspace_id)}` },
        {
          title: "Approved by",
          cell: (row) => (
            <>
              {row.approved_by ?? "–"}
              <small>{row.method}</small>
            </>
          ),
        },
        {
          title: "Sent to",
          cell: (row) =>
            row.attempts.map(({ engine, outcome }) => (
              <div key={engine}>
                {engine}{" "}
                <small className="clip outcome" title={outcome}>
                  {outcome}
                </small>
              </div>
            )),
        },
        { title: "Results", kind: "figure", cell: (row) => row.results ?? "–" },
        { title: "When", kind: "figure", cell: (row) => <Time at={row.at} /> },
      ]}
    />
  );
}

export default function Searches() {
  const admin = useAdmin();
  const status = useGet("/web");
  const off = admin && status.data?.on && (
    <Button tone="danger" icon={PowerOff} onClick={switchOff}>
      Switch the web off
    </Button>
  );
  return (
    <Page
      title="Web searches"
      lead="A query can carry data out, so each is approved and recorded before it is sent."
      actions={off}
    >
      <Loaded query={status}>
        {(web) => (
          <div className="card padded">
            <Facts
              of={{
                "The web is": <Badge tone={web.on ? "good" : "muted"}>{web.on ? "on" : "off"}</Badge>,
                Why: !web.on && sentence(web.summary),
                "Engines, in order": web.engines.join(", "),
                "Switched off": web.switched_off_at && (
                  <>
                    <Time at={web.switched_off_at} /> {web.switched_off_by && `by ${web.switched_off_by}`}
                  </>
                ),
              }}
            />
          </div>
        )}
      </Loaded>
      <InWorkspace all={admin && "All workspaces"}>
        {(workspace, picker) => (
          <Section title="The record" actions={picker}>
            <Record workspace={workspace} />
          </Section>
        )}
      </InWorkspace>
    </Page>
  );
}

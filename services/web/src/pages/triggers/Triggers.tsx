import { CalendarClock, KeyRound, Pause, Pencil, Play, Trash2, Webhook, Zap } from "lucide-react";
import { api, dataOf, type Schemas, useList } from "@/api";
import { useMe } from "@/shell/session";
import {
  act,
  Badge,
  Button,
  confirm,
  Dialog,
  Empty,
  Facts,
  Link,
  closeDialog,
  Menu,
  openDialog,
  Page,
  Section,
  Status,
  Table,
  Time,
} from "@/ui";
import { Clock, Listed } from "../parts/figures";
import { allows, InWorkspace, within, type Workspace } from "../parts/scope";
import { showSecrets, TriggerForm } from "./TriggerForm";

type Trigger = Schemas["Trigger"];
type Props = { workspace: Workspace; trigger: Trigger };

const paramsOf = ({ workspace, trigger }: Props) => ({ path: { workspace: workspace.name, trigger: trigger.name } });

function Details(props: Props) {
  const { trigger } = props;
  const firings = useList("/workspaces/{workspace}/triggers/{trigger}/firings", paramsOf(props), {
    refetchInterval: 4000,
  });
  return (
    <Dialog wide title={trigger.name}>
      <Facts
        of={{
          Message: trigger.message,
          "Acts for": trigger.creator,
          Thread: trigger.thread ?? "A new one each time",
          Address: trigger.url && <code>{trigger.url}</code>,
          Next: trigger.next_at && <Clock at={trigger.next_at} />,
          Callback: trigger.callback && <code>{trigger.callback}</code>,
          Problem: trigger.problem,
        }}
      />
      <Section title="Runs">
        <Table
          label="Firings"
          rows={firings}
          empty={<Empty icon={Zap} title="It has not fired yet" />}
          columns={[
            { title: "Status", cell: ({ run }) => <Status value={run.status} /> },
            {
              title: "Answer",
              kind: "wide",
              cell: ({ run }) => (
                <Link href={`/runs/${run.id}`} onClick={closeDialog}>
                  {run.output || run.error || "Open the run"}
                </Link>
              ),
            },
            {
              title: "Callback",
              cell: (firing) =>
                firing.callback ? (
                  <>
                    <Status value={firing.callback} />
                    <small>{firing.callback_fault}</small>
                  </>
                ) : (
                  "–"
                ),
            },
            { title: "Fired", kind: "figure", cell: ({ run }) => <Time at={run.created_at} /> },
          ]}
        />
      </Section>
    </Dialog>
  );
}

function TriggerMenu(props: Props) {
  const { workspace, trigger } = props;
  const params = paramsOf(props);
  const mine = useMe().id === trigger.creator_id && allows(workspace, "mayWork");
  if (!mine && !allows(workspace, "mayOwn")) return null;
  const enable = (enabled: boolean) => () =>
    act(() => api.PATCH("/workspaces/{workspace}/triggers/{trigger}", { params, body: { enabled } }));
  const fire = () =>
    act(() => api.POST("/workspaces/{workspace}/triggers/{trigger}/firings", { params }), "Its run has started");
  const rekey = () =>
    confirm("Replace its secrets?", "The old ones stop working at once.", "Replace", async () =>
      showSecrets(await dataOf(api.POST("/workspaces/{workspace}/triggers/{trigger}/key", { params }))),
    );
  const remove = () =>
    confirm(`Delete ${trigger.name}?`, "The runs that it started stay.", "Delete", () =>
      api.DELETE("/workspaces/{workspace}/triggers/{trigger}", { params }),
    );
  const edit = () => openDialog(<TriggerForm workspace={workspace.name} kind={trigger.kind} trigger={trigger} />);
  return (
    <Menu
      label={`Actions for ${trigger.name}`}
      items={[
        mine && trigger.kind === "schedule" && { label: "Fire now", icon: Zap, run: fire },
        mine && { label: "Edit", icon: Pencil, run: edit },
        trigger.enabled
          ? { label: "Pause", icon: Pause, run: enable(false) }
          : mine && { label: "Resume", icon: Play, run: enable(true) },
        mine &&
          (trigger.kind === "webhook" || !!trigger.callback) && {
            label: "Replace its secrets",
            icon: KeyRound,
            run: rekey,
          },
        { label: "Delete", icon: Trash2, danger: true, run: remove },
      ]}
    />
  );
}

function Listing({ workspace }: { workspace: Workspace }) {
  return (
    <Table
      label="Triggers"
      rows={useList("/workspaces/{workspace}/triggers", within(workspace.name), { refetchInterval: 10_000 })}
      empty={
        <Empty icon={CalendarClock} title={`Nothing starts ${workspace.name} by itself`}>
          A schedule runs it at set times. A webhook runs it when another system calls.
        </Empty>
      }
      columns={[
        {
          title: "Name",
          cell: (trigger) => (
            <button
              type="button"
              className="opener"
              onClick={() => openDialog(<Details workspace={workspace} trigger={trigger} />)}
            >
              {trigger.name}
            </button>
          ),
        },
        {
          title: "State",
          cell: ({ enabled, problem }) =>
            problem ? <Badge tone="bad">problem</Badge> : <Status value={enabled ? "active" : "paused"} />,
        },
        {
          title: "Fires",
          cell: ({ cron, timezone }) =>
            cron ? (
              <Listed>
                <code>{cron}</code> <span className="muted">{timezone}</span>
              </Listed>
            ) : (
              "When called"
            ),
        },
        {
          title: "Message",
          kind: "wide",
          cell: ({ message, problem }) => (
            <>
              <span className="muted">{message}</span>
              {problem && (
                <small className="whole" data-tone="bad">
                  {problem}
                </small>
              )}
            </>
          ),
        },
        { title: "Last", kind: "figure", cell: (trigger) => <Time at={trigger.last_fired_at} /> },
        { title: "Next", kind: "figure", cell: (trigger) => <Time at={trigger.next_at} /> },
        {
          title: "Actions",
          kind: "actions",
          cell: (trigger) => <TriggerMenu workspace={workspace} trigger={trigger} />,
        },
      ]}
    />
  );
}

export default function Triggers() {
  return (
    <Page
      title="Triggers"
      lead="Runs that start by themselves. Each acts for its creator, under the same policy and budgets."
    >
      <InWorkspace>
        {(workspace, picker) => (
          <div className="stack">
            <div className="row">
              {picker}
              <span className="grow" />
              {allows(workspace, "mayWork") && (
                <>
                  <Button
                    icon={Webhook}
                    onClick={() => openDialog(<TriggerForm workspace={workspace!.name} kind="webhook" />)}
                  >
                    New webhook
                  </Button>
                  <Button
                    icon={CalendarClock}
                    onClick={() => openDialog(<TriggerForm workspace={workspace!.name} kind="schedule" />)}
                  >
                    New schedule
                  </Button>
                </>
              )}
            </div>
            <Listing workspace={workspace!} />
          </div>
        )}
      </InWorkspace>
    </Page>
  );
}

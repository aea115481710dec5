import { Pencil, Plus, Trash2, Wallet } from "lucide-react";
import { useState } from "react";
import { api, type Schemas, useWhole } from "@/api";
import { useAdmin, useMe } from "@/shell/session";
import {
  Badge,
  Button,
  confirm,
  count,
  Empty,
  FormDialog,
  Menu,
  money,
  openDialog,
  Section,
  SelectField,
  Table,
  TextField,
  type Values,
} from "@/ui";
import { Meter } from "../parts/figures";
import { namesOf, useWorkspaces } from "../parts/scope";

type Budget = Schemas["BudgetStatus"];
type Whose = Pick<Budget, "scope" | "subject" | "period">;

const SCOPES = { workspace: "Workspace", team: "Team", user: "Person" };
const PERIODS = { month: "Each month", day: "Each day", run: "Each run" };

function set({ scope, subject, period }: Whose, body: Schemas["BudgetAmount"]) {
  if (scope === "team")
    return api.PUT("/teams/{team}/budgets/{period}", { params: { path: { team: subject, period } }, body });
  if (scope === "user")
    return api.PUT("/users/{user}/budgets/{period}", { params: { path: { user: subject, period } }, body });
  return api.PUT("/workspaces/{workspace}/budgets/{period}", {
    params: { path: { workspace: subject, period } },
    body,
  });
}

function remove({ scope, subject, period }: Whose) {
  if (scope === "team")
    return api.DELETE("/teams/{team}/budgets/{period}", { params: { path: { team: subject, period } } });
  if (scope === "user")
    return api.DELETE("/users/{user}/budgets/{period}", { params: { path: { user: subject, period } } });
  return api.DELETE("/workspaces/{workspace}/budgets/{period}", { params: { path: { workspace: subject, period } } });
}

/** Those whose budgets this person may set. */
function useSubjects(): Record<Budget["scope"], string[]> {
  const me = useMe();
  const admin = me.role === "admin";
  const enabled = me.role !== "member";
  const teams = useWhole("/teams", undefined, { enabled }).items;
  const users = useWhole("/users", undefined, { enabled }).items;
  const led = (user: Schemas["User"]) => user.role === "member" && user.teams.some((team) => me.teams.includes(team));
  return {
    workspace: namesOf(useWorkspaces("mayOwn").items),
    team: enabled ? namesOf(teams).filter((team) => admin || me.teams.includes(team)) : [],
    user: namesOf(users.filter((user) => admin || led(user))),
  };
}

function BudgetForm({ budget, workspace }: { budget?: Budget; workspace?: string }) {
  const subjects = useSubjects();
  const scopes = Object.entries(SCOPES).filter(([scope]) => subjects[scope as Budget["scope"]].length);
  const [chosen, choose] = useState<string>();
  const scope = (workspace ? "workspace" : (chosen ?? scopes[0]?.[0] ?? "workspace")) as Budget["scope"];
  const save = (values: Values) =>
    set(
      budget ?? {
        scope,
        subject: workspace ?? values.text("subject"),
        period: values.text("period") as Budget["period"],
      },
      {
        tokens: values.number("tokens"),
        money: values.number("money"),
      },
    );
  return (
    <FormDialog
      title={budget ? `${budget.subject}: ${PERIODS[budget.period].toLowerCase()}` : "Set a budget"}
      submit="Save"
      onSubmit={save}
    >
      {!budget && (
        <div className="fields">
          {!workspace && (
            <SelectField
              label="For a"
              options={Object.fromEntries(scopes)}
              value={scope}
              onChange={(e) => choose(e.target.value)}
            />
          )}
          {!workspace && <SelectField key={scope} label="Name" name="subject" required options={subjects[scope]} />}
          <SelectField label="Period" name="period" options={PERIODS} />
        </div>
      )}
      <div className="fields">
        <TextField
          label="Money"
          name="money"
          type="number"
          min={0}
          step="any"
          placeholder="No limit"
          defaultValue={budget?.money ?? ""}
        />
        <TextField
          label="Tokens"
          name="tokens"
          type="number"
          min={0}
          placeholder="No limit"
          defaultValue={budget?.tokens ?? ""}
        />
      </div>
      <small>Give either or both. What was already spent in the period counts.</small>
    </FormDialog>
  );
}

function Use({ budget }: { budget: Budget }) {
  const limits = [
    [budget.money, budget.used_money, money],
    [budget.tokens, budget.used_tokens, (n: number) => `${count(n)} tokens`],
  ] as const;
  return limits.map(([most, used, format], n) => {
    if (most === null) return null;
    if (used == null)
      return (
        <div key={n} className="figure">
          Up to {format(most)}
        </div>
      );
    const share = most ? used / most : 1;
    return (
      <div key={n} className="allowance">
        <Meter
          label={`Used of ${format(most)}`}
          share={share}
          tone={share >= 1 ? "bad" : share >= 0.8 ? "warn" : "accent"}
        />
        <span className="figure">
          {n ? count(used) : money(used)} <span className="muted">of {format(most)}</span>
        </span>
      </div>
    );
  });
}

/** With `workspace`, only that one's. */
export function Budgets({ workspace }: { workspace?: string }) {
  const admin = useAdmin();
  const subjects = useSubjects();
  const budgets = useWhole(workspace ? "/workspaces/{workspace}/budgets" : "/budgets", {
    path: { workspace: workspace! },
  });
  const mine = (budget: Budget) => admin || (subjects[budget.scope].includes(budget.subject) && !budget.by_admin);
  const add = (workspace ? subjects.workspace.includes(workspace) : Object.values(subjects).flat().length > 0) && (
    <Button icon={Plus} onClick={() => openDialog(<BudgetForm workspace={workspace} />)}>
      Set a budget
    </Button>
  );
  const menu = (budget: Budget) => (
    <Menu
      label={`Actions for ${budget.subject}’s budget for a ${budget.period}`}
      items={[
        { label: "Change", icon: Pencil, run: () => openDialog(<BudgetForm budget={budget} />) },
        {
          label: "Remove",
          icon: Trash2,
          danger: true,
          run: () => confirm("Remove this budget?", "It stops limiting runs at once.", "Remove", () => remove(budget)),
        },
      ]}
    />
  );
  return (
    <Section
      title="Budgets"
      lead="A model call starts only if every budget that applies to its run has room."
      actions={add}
    >
      <Table
        label="Budgets"
        rows={budgets}
        empty={<Empty icon={Wallet} title="No budget is set" />}
        columns={[
          {
            title: "For",
            cell: (budget) => (
              <>
                <strong>{budget.subject}</strong> <Badge>{SCOPES[budget.scope]}</Badge>
              </>
            ),
          },
          { title: "Period", cell: (budget) => PERIODS[budget.period] },
          { title: "Used", kind: "wide", cell: (budget) => <Use budget={budget} /> },
          { title: "Actions", kind: "actions", cell: (budget) => mine(budget) && menu(budget) },
        ]}
      />
    </Section>
  );
}

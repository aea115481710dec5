import { Ban, KeyRound, Link2, Lock, LogOut, Pencil, Play, Plus, Trash2 } from "lucide-react";
import { api, dataOf, type Schemas, useWhole } from "@/api";
import { useAdmin, useMe } from "@/shell/session";
import {
  act,
  Badge,
  Button,
  Check,
  confirm,
  Empty,
  FormDialog,
  Menu,
  openDialog,
  SelectField,
  Table,
  TextField,
  Time,
  useParam,
  type Values,
} from "@/ui";
import { NewPassword, passwordIn } from "../account/Password";
import { TokenForm } from "../account/Tokens";
import { Listed, showOnce } from "../parts/figures";
import { TextFilter } from "../parts/inputs";
import { namesOf } from "../parts/scope";

type User = Schemas["User"];

const ROLES = { member: "Member", "team-lead": "Team lead", admin: "Admin" };

const paramsOf = (user: User) => ({ path: { user: user.id } });

async function invite(user: User) {
  const { url } = await dataOf(api.POST("/users/{user}/sign-in-links", { params: paramsOf(user) }));
  showOnce(`Sign-in link for ${user.name}`, url, "It works once, within an hour.");
}

function UserForm({ user }: { user?: User }) {
  const teams = namesOf(useWhole("/teams").items);
  async function save(values: Values) {
    const body = { name: values.text("name"), role: values.text("role") as User["role"] };
    if (user) return api.PATCH("/users/{user}", { params: paramsOf(user), body });
    await invite(await dataOf(api.POST("/users", { body: { ...body, teams: values.all("teams") } })));
  }
  return (
    <FormDialog
      title={user ? `Edit ${user.name}` : "Add a person"}
      submit={user ? "Save" : "Add, and get a link"}
      onSubmit={save}
    >
      <TextField label="Name or email address" name="name" required defaultValue={user?.name} />
      <SelectField
        label="Role"
        name="role"
        options={ROLES}
        defaultValue={user?.role}
        hint="A lead manages their teams’ members, budgets and approvals. An admin runs the install."
      />
      {!user && teams.length > 0 && (
        <fieldset className="stack tight">
          <legend className="label">Teams</legend>
          {teams.map((team) => (
            <Check key={team} label={team} name="teams" value={team} />
          ))}
        </fieldset>
      )}
    </FormDialog>
  );
}

function UserMenu({ user, users }: { user: User; users: User[] }) {
  const me = useMe();
  const params = paramsOf(user);
  const other = user.id !== me.id;
  const setDisabled = (disabled: boolean) => api.PATCH("/users/{user}", { params, body: { disabled } });
  const password = (
    <FormDialog
      title={`Password for ${user.name}`}
      submit="Set"
      onSubmit={(values) => api.PUT("/users/{user}/password", { params, body: { password: passwordIn(values) } })}
    >
      <NewPassword />
    </FormDialog>
  );
  const removal = () => (
    <FormDialog
      danger
      title={`Remove ${user.name}?`}
      submit="Remove"
      onSubmit={(values) =>
        api.DELETE("/users/{user}", { params: { ...params, query: { heir: values.text("heir") } } })
      }
    >
      <p>Their sessions and tokens end. The audit and their spend stay.</p>
      <SelectField
        label="Their workspaces go to"
        name="heir"
        defaultValue={me.name}
        options={namesOf(users.filter((heir) => heir !== user && !heir.disabled))}
      />
    </FormDialog>
  );
  const disable = () =>
    confirm(
      `Disable ${user.name}?`,
      "Their sessions, tokens and runs stop. You can enable them again.",
      "Disable",
      () => setDisabled(true),
    );
  return (
    <Menu
      label={`Actions for ${user.name}`}
      items={[
        { label: "Change the name or role", icon: Pencil, run: () => openDialog(<UserForm user={user} />) },
        { label: "Make a sign-in link", icon: Link2, run: () => act(() => invite(user)) },
        { label: "Make a token", icon: KeyRound, run: () => openDialog(<TokenForm user={user} />) },
        other && { label: "Set a password", icon: Lock, run: () => openDialog(password) },
        other && {
          label: "End their sessions",
          icon: LogOut,
          run: () => act(() => api.DELETE("/users/{user}/sessions", { params }), `${user.name} is signed out`),
        },
        other &&
          (user.disabled
            ? { label: "Enable", icon: Play, run: () => act(() => setDisabled(false)) }
            : { label: "Disable", icon: Ban, run: disable }),
        other && { label: "Remove", icon: Trash2, danger: true, run: () => openDialog(removal()) },
      ]}
    />
  );
}

export function Users() {
  const admin = useAdmin();
  const users = useWhole("/users");
  const words = useParam("q")[0].toLowerCase();
  const data = users.data?.filter((user) =>
    [user.name, user.role, ...user.teams].join(" ").toLowerCase().includes(words),
  );
  return (
    <div className="stack">
      <div className="row">
        <TextFilter param="q" label="Search by name, role or team" className="grow" />
        {admin && (
          <Button tone="primary" icon={Plus} onClick={() => openDialog(<UserForm />)}>
            Add a person
          </Button>
        )}
      </div>
      <Table
        label="People"
        rows={{ ...users, data }}
        empty={<Empty title="No one matches" />}
        columns={[
          {
            title: "Name",
            cell: (user) => (
              <Listed>
                <strong>{user.name}</strong>
                {user.external && <Badge>single sign-on</Badge>}
                {user.disabled && <Badge tone="bad">disabled</Badge>}
              </Listed>
            ),
          },
          { title: "Role", cell: (user) => ROLES[user.role] },
          {
            title: "Teams",
            kind: "wide",
            cell: (user) => user.teams.join(", ") || <span className="muted">None</span>,
          },
          { title: "Added", kind: "figure", cell: (user) => <Time at={user.created_at} /> },
          { title: "Actions", kind: "actions", cell: (user) => admin && <UserMenu user={user} users={users.items} /> },
        ]}
      />
    </div>
  );
}

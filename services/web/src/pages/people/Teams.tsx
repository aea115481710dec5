import { Pencil, Plus, Trash2, UserPlus, Users, X } from "lucide-react";
import { api, type Schemas, useList, useWhole } from "@/api";
import { useAdmin, useMe } from "@/shell/session";
import {
  act,
  Badge,
  Button,
  confirm,
  Empty,
  FormDialog,
  IconButton,
  Loaded,
  Menu,
  More,
  NameField,
  openDialog,
  SelectField,
  type Values,
} from "@/ui";
import { namesOf } from "../parts/scope";

type Team = Schemas["Team"];

function TeamForm({ team }: { team?: Team }) {
  function save(values: Values) {
    const body = { name: values.text("name") };
    return team
      ? api.PATCH("/teams/{team}", { params: { path: { team: team.id } }, body })
      : api.POST("/teams", { body });
  }
  return (
    <FormDialog title={team ? `Rename ${team.name}` : "New team"} submit="Save" onSubmit={save}>
      <NameField defaultValue={team?.name} />
    </FormDialog>
  );
}

function AddMember({ team }: { team: Team }) {
  const admin = useAdmin();
  const others = useWhole("/users").items.filter(
    (user) => !user.teams.includes(team.name) && (admin || user.role === "member"),
  );
  const add = (values: Values) =>
    api.PUT("/teams/{team}/members/{user}", { params: { path: { team: team.id, user: values.text("user") } } });
  return (
    <FormDialog title={`Add to ${team.name}`} submit="Add" disabled={!others.length} onSubmit={add}>
      <SelectField
        label="Person"
        name="user"
        options={namesOf(others)}
        hint="They get every workspace that is shared with this team."
      />
    </FormDialog>
  );
}

function TeamCard({ team }: { team: Team }) {
  const me = useMe();
  const admin = me.role === "admin";
  const leads = admin || (me.role === "team-lead" && me.teams.includes(team.name));
  const dismiss = (user: string) =>
    act(() => api.DELETE("/teams/{team}/members/{user}", { params: { path: { team: team.id, user } } }));
  const remove = () =>
    confirm(`Delete ${team.name}?`, "Its members lose the workspaces that were shared with it.", "Delete", () =>
      api.DELETE("/teams/{team}", { params: { path: { team: team.id } } }),
    );
  return (
    <section className="card ruled" aria-label={team.name}>
      <div className="row">
        <h2 className="grow clip">{team.name}</h2>
        {leads && (
          <Button tone="quiet" icon={UserPlus} onClick={() => openDialog(<AddMember team={team} />)}>
            Add
          </Button>
        )}
        {admin && (
          <Menu
            label={`Actions for ${team.name}`}
            items={[
              { label: "Rename", icon: Pencil, run: () => openDialog(<TeamForm team={team} />) },
              { label: "Delete", icon: Trash2, danger: true, run: remove },
            ]}
          />
        )}
      </div>
      <div className="stack tight">
        {team.members?.map((member) => (
          <div key={member.id} className="row">
            <span className="clip">{member.name}</span>
            {member.role !== "member" && <Badge>{member.role}</Badge>}
            <span className="grow" />
            {leads && (admin || member.role === "member") && (
              <IconButton icon={X} label={`Take ${member.name} out`} onClick={() => dismiss(member.id)} />
            )}
          </div>
        ))}
        {!team.members?.length && (
          <p className="muted">{team.members ? "No members yet." : "You are not in this team."}</p>
        )}
      </div>
    </section>
  );
}

export function Teams() {
  const list = useList("/teams");
  return (
    <div className="stack">
      {useAdmin() && (
        <div className="row end">
          <Button tone="primary" icon={Plus} onClick={() => openDialog(<TeamForm />)}>
            New team
          </Button>
        </div>
      )}
      <Loaded query={list}>
        {(teams) =>
          teams.length ? (
            <div className="teams">
              {teams.map((team) => (
                <TeamCard key={team.id} team={team} />
              ))}
            </div>
          ) : (
            <div className="card">
              <Empty icon={Users} title="No teams yet">
                A team is how a workspace is shared, and can have a budget and a list of models.
              </Empty>
            </div>
          )
        }
      </Loaded>
      <More list={list} />
    </div>
  );
}

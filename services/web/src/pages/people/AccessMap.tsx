import { useState } from "react";
import { type Schemas, useGet } from "@/api";
import { Badge, Button, Loaded, plural } from "@/ui";
import "./map.css";

type Map = Schemas["AccessMap"];
type User = Schemas["User"];
type Sharing = Schemas["Sharing"];
type Box = { id: string; name: string; note: string; access?: string };
type Line = { from: string; to: string; kind: string };

const ROW = 56;

function accessOf(user: User, workspace: Sharing) {
  if (user.disabled) return undefined;
  if (workspace.owner_id === user.id) return "owns";
  if (user.role === "admin") return "admin";
  const levels = workspace.shares.filter(({ team }) => user.teams.includes(team)).map(({ access }) => access);
  return levels.includes("work") ? "work" : levels[0];
}

/** The three columns: all of the map, or what one person, team or workspace is joined to. */
function columnsOf({ users, teams, workspaces }: Map, focus?: string): Box[][] {
  const user = users.find(({ id }) => id === focus);
  const team = teams.find(({ id }) => id === focus);
  const workspace = workspaces.find(({ id }) => id === focus);
  const shared = (one: Sharing, id: string) => one.shares.some((share) => share.team_id === id);
  return [
    users
      .filter((one) =>
        user ? one === user : team ? one.teams.includes(team.name) : !workspace || accessOf(one, workspace),
      )
      .map((one) => ({
        ...one,
        note: one.disabled ? "disabled" : one.role,
        access: workspace && accessOf(one, workspace),
      })),
    teams
      .filter((one) =>
        team ? one === team : user ? user.teams.includes(one.name) : !workspace || shared(workspace, one.id),
      )
      .map((one) => ({ ...one, note: plural(one.members?.length ?? 0, "member") })),
    workspaces
      .filter((one) => (workspace ? one === workspace : team ? shared(one, team.id) : !user || accessOf(user, one)))
      .map((one) => ({ ...one, note: `owned by ${one.owner ?? "no one"}`, access: user && accessOf(user, one) })),
  ];
}

function Lines({ lines, left, right }: { lines: Line[]; left: Box[]; right: Box[] }) {
  const height = Math.max(left.length, right.length, 1) * ROW;
  const middle = (boxes: Box[], id: string) => (boxes.findIndex((box) => box.id === id) + 0.5) * ROW;
  return (
    <svg aria-hidden viewBox={`0 0 100 ${height}`} height={height} preserveAspectRatio="none">
      {lines.map(({ from, to, kind }) => {
        const [a, b] = [middle(left, from), middle(right, to)];
        return a > 0 && b > 0 && <path key={from + to} data-line={kind} d={`M0 ${a}C50 ${a} 50 ${b} 100 ${b}`} />;
      })}
    </svg>
  );
}

function Drawing({ map }: { map: Map }) {
  const [focus, setFocus] = useState<string>();
  const [users = [], teams = [], workspaces = []] = columnsOf(map, focus);
  const memberships = map.teams.flatMap((team) =>
    (team.members ?? []).map(({ id }) => ({ from: id, to: team.id, kind: "member" })),
  );
  const shares = map.workspaces.flatMap(({ id, shares }) =>
    shares.map((share) => ({ from: share.team_id, to: id, kind: share.access })),
  );
  const column = (title: string, boxes: Box[]) => (
    <div role="group" aria-label={title}>
      <h2 className="label">{title}</h2>
      {boxes.map((box) => (
        <button
          key={box.id}
          type="button"
          className="option"
          aria-pressed={box.id === focus}
          onClick={() => setFocus(box.id === focus ? undefined : box.id)}
        >
          <span className="grow">
            <span className="clip">{box.name}</span>
            <small className="clip">{box.note}</small>
          </span>
          {box.access && <Badge tone="accent">{box.access}</Badge>}
        </button>
      ))}
    </div>
  );
  return (
    <div className="card ruled access">
      <div className="row">
        <span className="muted grow">
          Choose a person, team or workspace to trace its access. Admins reach every workspace.
        </span>
        {focus && (
          <Button tone="quiet" onClick={() => setFocus(undefined)}>
            Show all
          </Button>
        )}
        {Object.entries({ member: "Belongs to", work: "May work", view: "May view" }).map(([kind, label]) => (
          <span key={kind} className="row key">
            <svg aria-hidden width={22} height={4}>
              <path data-line={kind} d="M0 2H22" />
            </svg>
            {label}
          </span>
        ))}
      </div>
      <div className="drawing">
        {column("People", users)}
        <Lines lines={memberships} left={users} right={teams} />
        {column("Teams", teams)}
        <Lines lines={shares} left={teams} right={workspaces} />
        {column("Workspaces", workspaces)}
      </div>
    </div>
  );
}

export const AccessMap = () => <Loaded query={useGet("/access-map")}>{(map) => <Drawing map={map} />}</Loaded>;

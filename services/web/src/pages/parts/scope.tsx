import type { ReactNode } from "react";
import { create } from "zustand";
import { type Schemas, useWhole } from "@/api";
import { Empty, Link, Loaded, Select, useParam } from "@/ui";
import { rightsIn } from "@/workspace/current";
import "./parts.css";

export type Workspace = Schemas["Workspace"];

type Right = keyof ReturnType<typeof rightsIn>;

export const namesOf = (things: { name: string }[]) => things.map(({ name }) => name);

export const optionsOf = (things: { name: string }[], none: string) => ({
  "": none,
  ...Object.fromEntries(things.map(({ name }) => [name, name])),
});

export const allows = (workspace: Workspace | undefined, right: Right) => !!workspace && rightsIn(workspace)[right];

export function useWorkspaces(right?: Right) {
  const { data, error } = useWhole("/workspaces");
  const items = data?.filter((workspace) => !right || allows(workspace, right)) ?? [];
  const nameOf = (id: string) => data?.find((workspace) => workspace.id === id)?.name ?? "–";
  return { items, data: data && items, error, nameOf };
}

export const within = (workspace: string) => ({ path: { workspace } });

/** The last choice carries over to the next page that needs a workspace. */
const useLast = create<{ last?: string }>(() => ({}));

type Scoped = {
  /** What it is called to choose no workspace. Without it, one must be chosen. */
  all?: string | false;
  /** The one to show until another is chosen. */
  first?: string | null;
  right?: Right;
  children: (workspace: Workspace | undefined, picker: ReactNode) => ReactNode;
};

/** The workspace that the link names, with the control that changes it. */
export function InWorkspace({ all, first, right, children }: Scoped) {
  const { last } = useLast();
  const [wanted, choose] = useParam("workspace");
  return (
    <Loaded query={useWorkspaces(right)}>
      {(workspaces) => {
        const named = workspaces.find(({ name, id }) => wanted === name || wanted === id);
        const usual = workspaces.find(({ name }) => name === (first ?? last)) ?? workspaces[0];
        const chosen = named ?? (all ? undefined : usual);
        if (!chosen && !all)
          return (
            <div className="card">
              <Empty title="This needs a workspace" action={<Link href="/workspaces">Go to workspaces</Link>}>
                Make one, or ask for one to be shared with your team.
              </Empty>
            </div>
          );
        return children(
          chosen,
          <label className="row named-filter">
            <span className="muted">{all ? "For" : "Workspace"}</span>
            <Select
              aria-label="Workspace"
              options={all ? optionsOf(workspaces, all) : namesOf(workspaces)}
              value={chosen?.name ?? ""}
              onChange={({ target: { value } }) => {
                choose(value);
                useLast.setState({ last: value });
              }}
            />
          </label>,
        );
      }}
    </Loaded>
  );
}

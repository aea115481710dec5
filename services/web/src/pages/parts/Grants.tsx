import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { useWhole } from "@/api";
import { act, Button, IconButton, Menu, Section } from "@/ui";
import { namesOf, within } from "./scope";

type Props = {
  title: string;
  verb: string;
  workspace: string;
  picker: ReactNode;
  /** The agents that have it. Null stands for all of them. */
  holders: (string | null | undefined)[];
  grant: false | ((agent?: string) => unknown);
  revoke: false | ((agent?: string) => unknown);
};

const EVERY = "Every agent";

/** Who in one workspace has a gear, a server or a document. */
export function Grants({ title, verb, workspace, picker, holders, grant, revoke }: Props) {
  const agents = useWhole("/workspaces/{workspace}/agents", within(workspace)).items;
  const having = holders.map((agent) => agent ?? undefined);
  const lacking = [undefined, ...namesOf(agents)].filter((agent) => !having.includes(agent));
  return (
    <Section title={title} actions={picker}>
      <div className="card padded row">
        {having.map((agent) => (
          <span key={agent ?? ""} className="holder">
            {agent ?? EVERY}
            {revoke && (
              <IconButton
                icon={X}
                label={`Take from ${agent ?? "every agent"}`}
                onClick={() => act(() => revoke(agent))}
              />
            )}
          </span>
        ))}
        {!having.length && <span className="muted grow">No agent in {workspace}.</span>}
        {grant && lacking.length > 0 && (
          <Menu
            label={verb}
            items={lacking.map((agent) => ({ label: agent ?? EVERY, run: () => act(() => grant(agent)) }))}
          >
            <Button icon={Plus}>{verb}</Button>
          </Menu>
        )}
      </div>
    </Section>
  );
}

import { FlaskConical, Plus, SquareTerminal, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { api, dataOf, refresh, useGet } from "@/api";
import { useSandbox } from "@/shell/sandbox";
import { useAdmin } from "@/shell/session";
import { act, Badge, Button, Empty, IconButton, Loaded, sentence } from "@/ui";
import { useWorkspace } from "../current";

import { attach } from "./screen";
import "./terminal.css";

const SCRATCH = "A shell in an empty folder, with no workspace. Nothing in it is kept.";

function Screen({ id, onEnd }: { id: string; onEnd: (why: string) => void }) {
  const workspace = useWorkspace().id;
  const parent = useRef<HTMLDivElement>(null);
  const ended = useEffectEvent(onEnd);
  useEffect(
    () => attach(parent.current!, `/workspaces/${workspace}/terminals/${id}/stream`, (why) => ended(why)),
    [workspace, id],
  );
  return <div ref={parent} className="screen" />;
}

function Shells({ summary }: { summary: string }) {
  const { path } = useWorkspace();
  const query = useGet("/workspaces/{workspace}/terminals", { path });
  const [chosen, setChosen] = useState<string>();
  const [endings, setEndings] = useState<Record<string, string>>({});
  const admin = useAdmin();
  const start = (scratch = false) =>
    act(async () => {
      const made = await dataOf(
        api.POST("/workspaces/{workspace}/terminals", { params: { path }, body: { rows: 24, columns: 80, scratch } }),
      );
      setChosen(made.id);
    });
  const stop = (terminal: string) =>
    act(() => api.DELETE("/workspaces/{workspace}/terminals/{terminal}", { params: { path: { ...path, terminal } } }));
  return (
    <Loaded query={query}>
      {({ items }) => {
        const shells = items.filter(({ id }) => !(id in endings));
        const current = shells.find(({ id }) => id === chosen) ?? shells[0];
        if (!current)
          return (
            <Empty
              icon={SquareTerminal}
              title="No terminal is open"
              action={
                <div className="row">
                  <Button onClick={() => start()}>Open a terminal</Button>
                  {admin && (
                    <Button tone="quiet" icon={FlaskConical} title={SCRATCH} onClick={() => start(true)}>
                      Open a scratch terminal
                    </Button>
                  )}
                </div>
              }
            >
              {sentence(Object.values(endings).at(-1) ?? `A shell in this workspace's folder. Sandbox: ${summary}`)}
            </Empty>
          );
        function ended(why: string) {
          setEndings({ ...endings, [current!.id]: why });
          void refresh(/\/terminals/);
        }
        return (
          <div className="shells">
            <Screen key={current.id} id={current.id} onEnd={ended} />
            {current.scratch && (
              <Badge tone="warn" title={SCRATCH}>
                scratch
              </Badge>
            )}
            <div role="group" aria-label="Terminals">
              <IconButton icon={Plus} label="Open another terminal" onClick={() => start()} />
              {admin && <IconButton icon={FlaskConical} label="Open a scratch terminal" onClick={() => start(true)} />}
              <IconButton icon={X} label="End this terminal" onClick={() => stop(current.id)} />
              {shells.length > 1 &&
                shells.map(({ id }, n) => (
                  <Button
                    key={id}
                    tone="quiet"
                    className="icon-only"
                    aria-label={`Terminal ${n + 1}`}
                    aria-pressed={id === current.id}
                    onClick={() => setChosen(id)}
                  >
                    {n + 1}
                  </Button>
                ))}
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}

export default function Terminal() {
  const { mayWork } = useWorkspace();
  return (
    <Loaded query={useSandbox()}>
      {({ terminal, summary }) =>
        terminal && mayWork ? (
          <Shells summary={summary} />
        ) : (
          <Empty icon={SquareTerminal} title={terminal ? "You may only view this workspace" : "Terminals are off"}>
            {!terminal && (
              <>
                The operator turns them on with <code>terminal: true</code> in config.yaml.
              </>
            )}
          </Empty>
        )
      }
    </Loaded>
  );
}

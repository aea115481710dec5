import { ArrowUp, Square } from "lucide-react";
import { useState } from "react";
import { api, dataOf, type Schemas } from "@/api";
import { stopRun } from "@/runs/actions/stop";
import { act, Button } from "@/ui";
import { useAgents, useWorkspace } from "../current";

type Props = { thread?: string; active?: string; onSent: (run: Schemas["Run"]) => unknown };

const draftKey = (workspace: string) => `cogward.draft.${workspace}`;

export function Composer({ thread, active, onSent }: Props) {
  const { id, path } = useWorkspace();
  const orchestrator = useAgents().find((agent) => agent.orchestrator);
  const [text, setText] = useState(() => sessionStorage.getItem(draftKey(id)) ?? "");
  const [sending, setSending] = useState(false);

  function write(draft: string) {
    setText(draft);
    sessionStorage.setItem(draftKey(id), draft.length < 500_000 ? draft : "");
  }

  async function send() {
    if (!text.trim() || sending) return;
    setSending(true);
    await act(async () => {
      const starting = api.POST("/workspaces/{workspace}/runs", { params: { path }, body: { input: text, thread } });
      const run = await dataOf(starting).finally(() => setSending(false));
      write("");
      await onSent(run);
    });
  }

  return (
    <div className="composer">
      <textarea
        aria-label="Message"
        placeholder={
          active ? "Your message will wait for this run to end" : `Message ${orchestrator?.name ?? "the orchestrator"}`
        }
        rows={1}
        value={text}
        readOnly={sending}
        onChange={(event) => write(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          void send();
        }}
      />
      <div className="row">
        <small className="grow clip">
          <code>{orchestrator?.model}</code>
          <span className="keys"> · Shift ↵ for a new line</span>
        </small>
        {active && (
          <Button icon={Square} onClick={() => act(() => stopRun(active))}>
            Stop
          </Button>
        )}
        <Button icon={ArrowUp} tone="primary" busy={sending} disabled={!text.trim()} onClick={() => void send()}>
          Send
        </Button>
      </div>
    </div>
  );
}

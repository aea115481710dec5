import { ChevronDown, Ellipsis, MessageSquare, MessagesSquare, SquarePen, Trash2 } from "lucide-react";
import { useEffect, useState } from "react";
import { useStore } from "zustand";
import { api, type Schemas, useList } from "@/api";
import { Timeline } from "@/runs/Timeline";
import { Transcript } from "@/runs/transcript";
import { endingOf } from "@/runs/tree";
import { useCommands } from "@/shell/commands";
import { act, ago, Button, confirm, Empty, Failure, Loading, Menu, setParams, useParam } from "@/ui";
import { useWorkspace } from "../current";
import { useNewsOf } from "../news";
import "./chat.css";
import { Composer } from "./Composer";

const NEW = "new";

const open = (thread: string) => setParams({ thread });
const titleOf = (thread: Schemas["Thread"]) => thread.name ?? thread.title ?? "Untitled";

function forgetThread(thread: string) {
  confirm(
    "Forget this thread?",
    "All that was said in it is erased for good. The audit record of its calls stays.",
    "Forget",
    async () => {
      open(NEW);
      await api.DELETE("/threads/{thread}", { params: { path: { thread } } });
    },
  );
}

function Thread({ id }: { id: string }) {
  const { mayWork } = useWorkspace();
  const [transcript] = useState(() => Transcript.ofThread(id));
  const [sent, setSent] = useState(0); // Sending a message returns the view to the end.
  const inputs = useNewsOf((news) => news.inputs);
  const loaded = useStore(transcript.store, (state) => state.loaded);
  const error = useStore(transcript.store, (state) => state.error);
  const active = useStore(transcript.store, ({ trees }) => trees.find((tree) => !endingOf(tree))?.[0]!.tree_id);
  useEffect(() => void transcript.load(), [transcript, inputs]);
  useEffect(
    () => useNewsOf.subscribe((now, before) => now.erasures > before.erasures && act(() => transcript.reread())),
    [transcript],
  );
  useEffect(() => () => transcript.close(), [transcript]);
  return (
    <>
      <Failure error={error} />
      {loaded ? <Timeline key={sent} transcript={transcript} mayWork={mayWork} /> : !error && <Loading />}
      {mayWork && (
        <Composer thread={id} active={active} onSent={() => transcript.load().then(() => setSent(sent + 1))} />
      )}
    </>
  );
}

function NewThread() {
  const { mayWork, description } = useWorkspace();
  return (
    <>
      <Empty icon={MessagesSquare} title={mayWork ? "Give the team a task" : "No messages yet"}>
        {description ||
          "The orchestrator does the work or hands it on. Every call that an agent makes appears here, with the rule that decided it."}
      </Empty>
      {mayWork && <Composer onSent={(run) => open(run.thread_id)} />}
    </>
  );
}

export default function Chat() {
  const { path, mayWork } = useWorkspace();
  const threads = useList("/workspaces/{workspace}/threads", { path });
  const [chosen] = useParam("thread");
  const id = chosen || (threads.isPending ? undefined : (threads.items[0]?.id ?? NEW));
  // The link names the thread, so that a later one from someone else does not take its place.
  useEffect(() => void (id && !chosen && setParams({ thread: id }, true)), [id, chosen]);
  useEffect(() => {
    if (document.activeElement === document.body) document.querySelector<HTMLElement>(".composer textarea")?.focus();
  }, [id]);
  const current = threads.items.find((thread) => thread.id === id);
  const start = { label: "New thread", icon: SquarePen, run: () => open(NEW) };
  const others = threads.items.map((thread) => ({
    label: titleOf(thread).slice(0, 60),
    icon: MessageSquare,
    keys: ago(thread.updated_at),
    run: () => open(thread.id),
  }));
  const more = threads.hasNextPage && { label: "Load older threads", icon: Ellipsis, run: threads.fetchNextPage };
  const remove = mayWork &&
    current && { label: "Forget this thread…", icon: Trash2, danger: true, run: () => forgetThread(current.id) };
  useCommands("Threads", [start, ...others]);
  return (
    <>
      <div className="toolbar">
        <Menu label="Threads" align="start" items={[start, remove, others.length > 0 && "Threads", ...others, more]}>
          <Button tone="quiet" className="threads" title="Switch thread">
            <span className="clip">{current ? titleOf(current) : id === NEW ? "New thread" : "Thread"}</span>
            <ChevronDown />
          </Button>
        </Menu>
        {id !== NEW && (
          <Button tone="quiet" icon={SquarePen} onClick={start.run}>
            New thread
          </Button>
        )}
      </div>
      {id === NEW ? <NewThread /> : id ? <Thread key={id} id={id} /> : <Loading />}
    </>
  );
}

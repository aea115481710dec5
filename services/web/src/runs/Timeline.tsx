import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import { memo, use, useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { useStore } from "zustand";
import { useGet } from "@/api";
import { Badge, Button, count, duration, money, Notice, sentence, Status, Time } from "@/ui";
import Prose from "@/ui/Prose";
import { CallRow } from "./CallRow";
import { Forget, Shown } from "./Forget";
import { Fork } from "./Fork";
import { RunMenu } from "./RunMenu";
import "./timeline.css";
import type { Transcript } from "./transcript";
import { type Entry, type Row, rowsOf, type Tree, treeOf, type Turn } from "./tree";

function Said({ entry }: { entry: Entry }) {
  const text = entry.text ?? "";
  return (
    <article className={`said ${entry.kind}`}>
      <header>
        <span className="label">{entry.author}</span>
        <small>
          <Time at={entry.at} />
        </small>
        {entry.status === "truncated" && <Badge tone="warn">cut off at the token limit</Badge>}
        <span className="grow" />
        <Fork entry={entry} what="message" />
        <Forget entry={entry} what="message" />
      </header>
      {entry.forgotten ? (
        <p className="muted">Forgotten.</p>
      ) : entry.kind === "input" ? (
        <p className="typed">{text}</p>
      ) : (
        <Prose text={text} />
      )}
    </article>
  );
}

function Thinking({ turn }: { turn: Turn }) {
  const text = useStore(use(Shown)!.transcript.store, ({ live }) => live[turn.id]);
  return (
    <article className="said" aria-busy>
      <header>
        <span className="dot" data-tone="accent" />
        <span className="label">{`${turn.agent} ${text ? "writing" : "thinking"}`}</span>
      </header>
      {text && <Prose growing text={text} />}
    </article>
  );
}

function End({ tree }: { tree: Tree }) {
  const { ending, input } = tree;
  const run = useGet("/runs/{run}", { path: { run: tree.id } }, { enabled: !input }).data;
  const [began, tokens, cost] = input
    ? [input.at, tree.tokens, tree.root.cost]
    : [run?.created_at, run?.usage.input_tokens && run.usage.input_tokens + run.usage.output_tokens!, run?.usage.cost];
  const figures = [
    ending && began && duration(Date.parse(ending.at) - Date.parse(began)),
    tokens != null && `${count(tokens)} tokens`,
    cost != null && money(cost),
  ];
  return (
    <div className="stack tight">
      {ending?.error && <Notice tone="bad">{sentence(ending.error)}</Notice>}
      <div className="run-end">
        <Status value={tree.status} />
        <span className="figure muted">{figures.filter(Boolean).join(" · ")}</span>
        <RunMenu tree={tree} mayWork={use(Shown)!.mayWork} />
      </div>
    </div>
  );
}

const NOTES: Record<string, string> = {
  "model.summarised": "Earlier turns were summarised to fit the model's window",
  "results.shortened": "Earlier results were shortened to fit the model's window",
};

const RowView = memo(function RowView({ row }: { row: Row }) {
  switch (row.kind) {
    case "said":
      return <Said entry={row.entry} />;
    case "note":
      return (
        <details className="note muted">
          <summary>{NOTES[row.entry.status!] ?? row.entry.status}</summary>
          <p className="typed">{row.entry.text ?? "Only the prompt changed. The full text is still here."}</p>
        </details>
      );
    case "call":
      return <CallRow call={row.call} />;
    case "thinking":
      return <Thinking turn={row.turn} />;
    case "end":
      return <End tree={row.tree} />;
  }
});

const NEAR = 60;
const FILLING = 25; // Rows.

/** Only the rows in view are on the page. It stays at the end until the reader scrolls away. */
export function Timeline({ transcript, mayWork }: { transcript: Transcript; mayWork: boolean }) {
  const { trees, earlier } = useStore(transcript.store);
  const rows = useMemo(() => trees.flatMap((entries) => rowsOf(treeOf(entries))), [trees]);
  const shown = useMemo(() => ({ transcript, mayWork }), [transcript, mayWork]);
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const steered = useRef(false); // Rows that change size also scroll it, and that is not the reader leaving.
  const [following, setFollowing] = useState(true);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((n: number) => rows[n]!.key, [rows]),
    estimateSize: (n) => (rows[n]!.kind === "said" ? 76 : 32),
    anchorTo: "end",
    scrollEndThreshold: -1,
    overscan: 8,
    paddingStart: 8,
    paddingEnd: 12,
  });
  const items = list.getVirtualItems();

  useLayoutEffect(() => {
    if (following) scroller.current!.scrollTop = scroller.current!.scrollHeight;
  });
  const nearStart = following ? rows.length < FILLING : (items[0]?.index ?? Infinity) < FILLING;
  useEffect(() => {
    if (nearStart && earlier) void transcript.loadEarlier();
  }, [nearStart, earlier, transcript]);

  function resume() {
    steered.current = false;
    setFollowing(true);
  }

  function scrolled() {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    const gap = scrollHeight - scrollTop - clientHeight;
    if (steered.current && scrollTop < lastTop.current && gap > NEAR) setFollowing(false);
    else if (gap < 2 && scrollTop > lastTop.current) resume();
    lastTop.current = scrollTop;
  }

  return (
    <Shown value={shown}>
      <div className="timeline">
        <div
          ref={scroller}
          className="scroller"
          role="log"
          aria-label="Messages and calls"
          aria-live="off"
          tabIndex={0}
          onScroll={scrolled}
          onPointerDown={() => (steered.current = true)}
          onKeyDown={() => (steered.current = true)}
          onWheel={(event) => event.deltaY < 0 && lastTop.current > 0 && setFollowing(false)}
          onClick={(event) => (event.target as Element).closest(".call > button") && setFollowing(false)}
        >
          <div className="rows" style={{ height: list.getTotalSize() }}>
            {items.map(({ key, index, start }) => (
              <div
                key={key}
                ref={list.measureElement}
                data-index={index}
                style={{ transform: `translateY(${start}px)`, "--depth": rows[index]!.depth } as object}
              >
                <RowView row={rows[index]!} />
              </div>
            ))}
          </div>
        </div>
        {!following && list.getTotalSize() - (list.scrollOffset ?? 0) - (list.scrollRect?.height ?? 0) > NEAR && (
          <Button icon={ArrowDown} className="latest" onClick={resume}>
            Latest
          </Button>
        )}
      </div>
    </Shown>
  );
}

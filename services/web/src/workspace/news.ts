/** What is happening in the open workspace, whoever caused it. */
import { useEffect } from "react";
import { create } from "zustand";
import { api, dataOf, follow, refresh, type Schemas } from "@/api";
import { endingOf, merged } from "@/runs/tree";

type Entry = Schemas["Entry"];

type News = {
  /** The entries of the run trees that have not ended. */
  trees: Record<string, Entry[]>;
  /** Counts of messages sent and of things forgotten, for views to watch. */
  inputs: number;
  erasures: number;
};

export const useNewsOf = create<News>(() => ({ trees: {}, inputs: 0, erasures: 0 }));

const MOST_CAUGHT_UP = 10;
const AFTER_A_STEP = /\/(runs|threads|approvals|files|spend|prompt)/;

function listen(workspace: string) {
  const ended = new Set<string>();
  let { trees, inputs, erasures } = { ...useNewsOf.getState(), trees: {} as News["trees"] };
  let stale: RegExp | "all" | undefined;
  let timer: number | undefined;
  let over = false;

  function publish() {
    timer = undefined;
    useNewsOf.setState({ trees, inputs, erasures });
    if (stale) void refresh(stale === "all" ? undefined : stale);
    stale = undefined;
  }

  function soon() {
    if (!over) timer ??= window.setTimeout(publish, 200);
  }

  function add(tree: string, entries: Entry[]) {
    if (endingOf(entries)) ended.add(tree);
    const { [tree]: known = [], ...others } = trees;
    trees = ended.has(tree) ? others : { ...others, [tree]: merged(known, entries) };
    soon();
  }

  /** The stream starts from now, so what is under way is read. This also mends a gap after a break. */
  async function catchUp() {
    trees = {};
    inputs++;
    soon();
    for (const status of ["running", "waiting"] as const) {
      const params = { path: { workspace }, query: { status, limit: MOST_CAUGHT_UP } };
      for (const { id } of (await dataOf(api.GET("/workspaces/{workspace}/runs", { params }))).items)
        add(id, (await dataOf(api.GET("/runs/{run}/timeline", { params: { path: { run: id } } }))).items);
    }
  }

  const stop = follow(
    () => `/workspaces/${workspace}/stream`,
    (frame) => {
      if (frame.type === "change") {
        stale = "all";
        if (/forgot|erased/.test(frame.event)) erasures++;
        soon();
      } else if (frame.type === "entry") {
        const { entry } = frame;
        if (entry.kind === "input") inputs++;
        if (["input", "status", "approval", "answer"].includes(entry.kind)) stale ??= AFTER_A_STEP;
        add(entry.tree_id, [entry]);
      }
    },
    () => catchUp().catch(() => {}), // The queries on screen report a server that is away.
  );
  return () => {
    over = true;
    stop();
    clearTimeout(timer);
    useNewsOf.setState({ trees: {} });
  };
}

export const useNews = (workspace: string) => useEffect(() => listen(workspace), [workspace]);

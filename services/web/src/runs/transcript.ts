import { createStore } from "zustand";
import { api, dataOf, follow, type Frame } from "@/api";
import { endingOf, type Entry, merged } from "./tree";

type Page = { items: Entry[]; next?: string | null };

export type TranscriptState = {
  /** Each run tree's entries, oldest first. */
  trees: Entry[][];
  /** Text on its way: a reply by its run's id, or output by its call's. */
  live: Record<string, string>;
  loaded: boolean;
  earlier?: string | null;
  error?: unknown;
};

const MOST_LIVE_OUTPUT = 20_000;
const PAGE = 500; // Entries.

/** The runs of a thread, or one run, kept current: the first that has not ended is followed. */
export class Transcript {
  readonly store = createStore<TranscriptState>(() => ({ trees: [], live: {}, loaded: false }));
  private trees = new Map<string, Entry[]>();
  private live: Record<string, string> = {};
  private following?: { run: string; stop: () => void };
  private timer?: number;
  private closed = false;
  private loadingEarlier = false;

  constructor(private readPage: (cursor?: string) => Promise<Page>) {}

  static ofThread(thread: string) {
    const transcript: Transcript = new Transcript(async (cursor) => {
      const page = await dataOf(
        api.GET("/threads/{thread}/timeline", {
          params: { path: { thread }, query: { cursor, limit: cursor ? 20 : 5, entries: PAGE } },
        }),
      );
      return { ...page, items: [...page.items, ...(await forkPoints(thread, page.items, transcript.trees))] };
    });
    return transcript;
  }

  static ofRun(run: string) {
    return new Transcript(async () => ({ items: await wholeRun(run) }));
  }

  /** Reads the latest runs, and earlier ones until they meet those that are known. */
  async load() {
    try {
      const known = new Map([...this.trees].map(([tree, entries]) => [tree, entries.at(-1)!.id]));
      let page: Page | undefined;
      do {
        page = await this.readPage(page?.next ?? undefined);
        this.add(page.items);
      } while (known.size && page.next && !meets(page.items, known));
      this.publish(known.size ? { error: undefined } : { loaded: true, earlier: page.next, error: undefined });
    } catch (error) {
      this.publish({ error });
    }
  }

  async loadEarlier() {
    const { earlier } = this.store.getState();
    if (!earlier || this.loadingEarlier) return;
    this.loadingEarlier = true;
    try {
      const page = await this.readPage(earlier);
      this.add(page.items);
      this.publish({ earlier: page.next });
    } catch (error) {
      this.publish({ error });
    }
    this.loadingEarlier = false;
  }

  /** Reads again every run that is held, so that what was forgotten leaves the screen. */
  async reread() {
    const oldest = this.store.getState().trees[0]?.[0]!.id ?? Infinity;
    let page: Page | undefined;
    do {
      page = await this.readPage(page?.next ?? undefined);
      this.add(page.items);
    } while (page.next && (page.items[0]?.id ?? Infinity) > oldest);
    this.publish();
  }

  close() {
    this.closed = true;
    this.following?.stop();
    clearTimeout(this.timer);
  }

  private add(entries: Entry[]) {
    for (const [tree, more] of Map.groupBy(entries, (entry) => entry.tree_id))
      this.trees.set(tree, merged(this.trees.get(tree) ?? [], more));
  }

  private publish(more?: Partial<TranscriptState>) {
    if (this.closed) return;
    const trees = [...this.trees.values()].sort((a, b) => placeOf(a) - placeOf(b));
    this.store.setState({ trees, live: { ...this.live }, ...more });
    const run = trees.find((entries) => !endingOf(entries))?.[0]!.tree_id;
    if (run === this.following?.run) return;
    this.following?.stop();
    this.live = {};
    const path = () => `/runs/${run}/stream?after=${this.trees.get(run!)!.at(-1)!.id}`;
    this.following = run ? { run, stop: follow(path, (frame) => this.heard(frame)) } : undefined;
  }

  private heard(frame: Frame) {
    if (frame.type === "entry") {
      const { entry } = frame;
      this.add([entry]);
      if (entry.kind === "reply") delete this.live[entry.run_id];
      if (entry.kind === "result") delete this.live[entry.call_id!];
    } else if (frame.type === "text") {
      const text = (frame.reset ? "" : (this.live[frame.run_id] ?? "")) + frame.text;
      this.live[frame.run_id] = frame.channel === "tokens" ? text : text.slice(-MOST_LIVE_OUTPUT);
    }
    this.timer ??= window.setTimeout(() => {
      this.timer = undefined;
      this.publish();
    }, 40);
  }
}

/** Only the oldest run that is held can lack its start. */
const placeOf = ([first]: Entry[]) => (first!.kind === "input" ? first!.id : 0);

/** Whether no entry lies between a page and what is known, which is each run's last entry. */
function meets(page: Entry[], known: Map<string, number>) {
  const last = page[0] && known.get(page[0].tree_id);
  return last ? page[0]!.id <= last : page.some((entry) => known.has(entry.tree_id));
}

/** A run that a fork inherits may stop short. It gets an ending, lest the rest of it be followed. */
async function forkPoints(thread: string, entries: Entry[], held: Map<string, Entry[]>) {
  const points: Entry[] = [];
  for (const [run, own] of Map.groupBy(entries, (entry) => entry.tree_id)) {
    if (endingOf(own) || endingOf(held.get(run) ?? [])) continue;
    if ((await dataOf(api.GET("/runs/{run}", { params: { path: { run } } }))).thread_id === thread) break;
    const { id, at } = own.at(-1)!;
    points.push({ id: id + 0.5, at, tree_id: run, run_id: run, kind: "status", status: "forked", author: "" });
  }
  return points;
}

async function wholeRun(run: string, cursor?: string): Promise<Entry[]> {
  const { items, next } = await dataOf(
    api.GET("/runs/{run}/timeline", { params: { path: { run }, query: { cursor } } }),
  );
  return next ? [...items, ...(await wholeRun(run, next))] : items;
}

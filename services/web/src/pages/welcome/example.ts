import { api, dataOf } from "@/api";

export const FIRST_MESSAGE = "Read README.md and tell me in two sentences what you can do here.";

const DESCRIPTION = "A small shop's stock program, with a reviewer and a writer to try things on.";

const WORKERS = {
  reviewer: "You review code. Read the files that you are told about, and report each bug with its line and a fix.",
  writer: "You write short, plain documentation for the code that you are told about.",
};

const FILES = {
  "README.md": `# The example workspace

\`stock.py\` keeps a small shop's stock, and it has a bug. The orchestrator can read and change these
files, and hand work to a reviewer and a writer.

Things to ask:

- Have the reviewer look at stock.py, then fix what it finds. (The change waits for your approval.)
- Have the writer document stock.py in USAGE.md.
- Cut the wire to the reviewer on the blueprint, and ask for a review again.
`,
  "stock.py": `STOCK = {"bolt": 120, "nut": 80, "washer": 0}


def take(item: str, count: int) -> int:
    """Take items from stock, and return how many are left. Stock never goes below zero."""
    STOCK[item] -= count
    return STOCK[item]
`,
};

/** Makes the example workspace and gives it its first task. Returns the link to that thread. */
export async function openExample(model: string, name: string) {
  const { id } = await dataOf(api.POST("/workspaces", { body: { name, model, description: DESCRIPTION } }));
  const params = { path: { workspace: id } };
  for (const [worker, role] of Object.entries(WORKERS)) {
    await api.POST("/workspaces/{workspace}/agents", { params, body: { name: worker, role } });
    await api.POST("/workspaces/{workspace}/wires", { params, body: { source: "orchestrator", target: worker } });
  }
  for (const [path, text] of Object.entries(FILES))
    await api.PUT("/workspaces/{workspace}/files/text", { params: { ...params, query: { path } }, body: { text } });
  const run = await dataOf(api.POST("/workspaces/{workspace}/runs", { params, body: { input: FIRST_MESSAGE } }));
  return `/workspaces/${name}?thread=${run.thread_id}`;
}

/** The first of `name`, `name-2`, `name-3`… that is not taken. */
export function freeName(name: string, taken: { name: string }[], n = 1): string {
  const next = n > 1 ? `${name}-${n}` : name;
  return taken.some((other) => other.name === next) ? freeName(name, taken, n + 1) : next;
}

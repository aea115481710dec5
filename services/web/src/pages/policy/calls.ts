import { api, dataOf, Refusal, type Schemas } from "@/api";

/** A workspace's name, or none for the install. */
export type Scope = string | undefined;

export const paramsOf = (workspace: Scope) => ({ path: { workspace: workspace! } });

export const read = (scope: Scope, version: number) =>
  dataOf(
    api.GET(scope ? "/workspaces/{workspace}/policy" : "/policy", {
      params: { ...paramsOf(scope), query: { version } },
    }),
  );

export const save = (scope: Scope, body: Schemas["SavePolicy"]) =>
  dataOf(api.PUT(scope ? "/workspaces/{workspace}/policy" : "/policy", { params: paramsOf(scope), body }));

export const check = (scope: Scope, body: Schemas["PolicyDraft"]) =>
  dataOf(api.POST(scope ? "/workspaces/{workspace}/policy/check" : "/policy/check", { params: paramsOf(scope), body }));

export const explain = (scope: Scope, body: Schemas["ExplainCall"]) =>
  dataOf(
    api.POST(scope ? "/workspaces/{workspace}/policy/explain" : "/policy/explain", { params: paramsOf(scope), body }),
  );

export const test = (scope: Scope, body: Schemas["RunPolicyCases"]) =>
  dataOf(api.POST(scope ? "/workspaces/{workspace}/policy/test" : "/policy/test", { params: paramsOf(scope), body }));

/** Tells `onStep` the totals so far, until they are `done`. */
export async function simulate(
  scope: Scope,
  body: Schemas["SimulatePolicy"],
  signal: AbortSignal,
  onStep: (step: Schemas["Simulation"]) => void,
) {
  const { response } = await api.POST(
    scope ? "/workspaces/{workspace}/policy/simulate/stream" : "/policy/simulate/stream",
    {
      params: paramsOf(scope),
      body,
      signal,
      parseAs: "stream",
    },
  );
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop()!;
    for (const line of lines) {
      const step: Schemas["Simulation"] | Schemas["Problem"] = JSON.parse(line);
      if ("detail" in step) throw new Refusal(step.status, step.detail);
      onStep(step);
      if (step.done) return;
    }
  }
  throw new Error("the simulation was cut off; try again");
}

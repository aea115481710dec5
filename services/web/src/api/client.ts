import createClient from "openapi-fetch";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

export const API = "/api/v1";

/** The server's "no". Its message says what to do. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Every call throws a `Refusal` unless it succeeds. */
export const api = createClient<paths>({ baseUrl: API });

api.use({
  async onResponse({ response }) {
    if (response.ok) return;
    const problem: Partial<Schemas["Problem"]> = await response.json().catch(() => ({}));
    throw new Refusal(response.status, problem.detail ?? `the server answered ${response.status}`);
  },
  onError: () => new Refusal(0, "Cogward cannot be reached; check that it is running"),
});

/** The body of a call's reply. */
export async function dataOf<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

import type { Problem } from "@tooltrail/record/api";
import { inWorkspace } from "../links.ts";

class ApiError extends Error {
  /** Undefined where the collector did not answer. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

export async function send(path: string, init: RequestInit): Promise<Response> {
  // A search can hold a personal value, so no request may reach the browser's cache.
  const response = await fetch(inWorkspace(`/api/v1/${path}`), { ...init, cache: "no-store" }).catch(() => {
    throw new ApiError("The collector did not answer. Is it still running?");
  });
  if (response.ok) return response;
  const problem: Partial<Problem> | null = await response.json().catch(() => null);
  throw new ApiError(
    problem?.error ?? `The collector answered with status ${response.status}.`,
    response.status,
  );
}

export async function get<Answer>(path: string, signal: AbortSignal): Promise<Answer> {
  return (await send(path, { signal })).json();
}

export async function post<Answer, Body extends object = object>(path: string, body: Body): Promise<Answer> {
  const headers = { "content-type": "application/json" };
  return (await send(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

export function remove(collection: string, id: string): Promise<Response> {
  return send(`${collection}/${encodeURIComponent(id)}`, { method: "DELETE" });
}

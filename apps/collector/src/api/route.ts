import type { Readable } from "node:stream";
import type { Masker } from "@tooltrail/masking";
import type { AccessRole } from "@tooltrail/record/api";
import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import type { Principal } from "../access/principal.ts";
import type { Scope, Snapshot } from "../store/scope.ts";
import { Problem } from "./problem.ts";

interface Declaration<Path, Query, Body, Answer> {
  method: "GET" | "POST" | "DELETE";
  /** With `{name}` for each path parameter. */
  path: string;
  summary: string;
  params?: z.ZodType<Path>;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** 4 KiB by default. */
  maxBodyBytes?: number;
  /** Absent for 204 No Content, and for a route that streams. */
  response?: z.ZodType<Answer>;
  /** The media types that it streams. Its handler sets the headers on `reply`, and returns a `Readable`. */
  streams?: readonly string[];
  /** It answers 303 See Other. */
  redirects?: true;
}

export interface Guard {
  /** What the caller must be in the request's workspace. */
  role: AccessRole;
  /** It concerns every workspace, so the caller must have the role in all of them. */
  everyWorkspace?: true;
  /** It answers while the database is down, so its `trail` may be out of date. */
  withoutTrail?: true;
}

/** Without a `role`, it needs no credentials. */
export type Description = Declaration<unknown, unknown, unknown, unknown> & Partial<Guard>;

/** A workspace's records, as the API reads them. */
export interface Trail {
  masker: Pick<Masker, "keyId" | "searchTokens" | "text">;
  /** The rows stored by now, or by the time of an earlier snapshot. */
  scope(snapshot?: Snapshot): Scope;
}

/** What a handler knows of a request that was let in. */
export interface Caller {
  principal: Principal;
  trail: Trail;
  /**
   * Records the event `tooltrail.access.ACTION` in the principal's name, and resolves once it is
   * durable. Await it before acting or answering. Details hold tokens, never values.
   */
  audit(action: string, details: object): Promise<void>;
  /** The same for what a page repeats as it polls: equal acts are one record in ten minutes. */
  auditOnce(action: string, details: object): Promise<void>;
  /** Whether another person is known to administer this workspace. */
  hasSecondAdministrator(): Promise<boolean>;
}

interface Exchange {
  request: FastifyRequest;
  reply: FastifyReply;
}

type Input<Path, Query, Body> = Exchange & { params: Path; query: Query; body: Body };

/** One declaration gives a route its guard, its validation, its handler's types and its OpenAPI entry. */
export type Route = Description &
  (
    | (Guard & { run(exchange: Exchange, caller: Caller): Promise<unknown> })
    | { role?: undefined; run(exchange: Exchange): Promise<unknown> }
  );

export function route<Path, Query, Body>(
  declaration: Declaration<Path, Query, Body, never> & Guard & { streams: readonly string[] },
  handle: (input: Input<Path, Query, Body> & Caller) => Promise<Readable>,
): Route;
export function route<Path, Query, Body, Answer = void>(
  declaration: Declaration<Path, Query, Body, Answer> & Guard,
  handle: (input: Input<Path, Query, Body> & Caller) => Promise<NoInfer<Answer>>,
): Route;
export function route<Path, Query, Body>(
  declaration: Declaration<Path, Query, Body, unknown> & Guard,
  handle: (input: Input<Path, Query, Body> & Caller) => Promise<unknown>,
): Route {
  return {
    ...declaration,
    run(exchange: Exchange, caller: Caller) {
      // The guard has read this one.
      const { workspace: _, ...query } = exchange.request.query as Record<string, unknown>;
      return handle({ ...inputOf(declaration, exchange, query), ...caller });
    },
  };
}

/** A route that needs no credentials. */
export function openRoute<Path, Query, Body, Answer = void>(
  declaration: Declaration<Path, Query, Body, Answer>,
  handle: (input: Input<Path, Query, Body>) => Promise<NoInfer<Answer>>,
): Route {
  return {
    ...declaration,
    run: (exchange: Exchange) => handle(inputOf(declaration, exchange, exchange.request.query)),
  };
}

function inputOf<Path, Query, Body>(
  declaration: Declaration<Path, Query, Body, unknown>,
  exchange: Exchange,
  query: unknown,
): Input<Path, Query, Body> {
  return {
    ...exchange,
    params: parse(declaration.params, exchange.request.params),
    query: parse(declaration.query, query),
    body: parse(declaration.body, exchange.request.body ?? {}),
  };
}

const NOTHING = z.strictObject({});

function parse<Value>(schema: z.ZodType<Value> | undefined, given: unknown): Value {
  const parsed = (schema ?? NOTHING).safeParse(given);
  if (parsed.success) return parsed.data as Value;
  throw new Problem(400, parsed.error.issues.slice(0, 3).map(describe).join(" "));
}

function describe(issue: z.core.$ZodIssue): string {
  if (issue.code === "unrecognized_keys")
    return `Unknown parameter ${JSON.stringify(issue.keys[0]?.slice(0, 80))}; /api/v1/openapi.json lists the known ones.`;
  const reason = issue.message.replace(/^Invalid (input|option): /, "");
  return `Invalid ${String(issue.path[0] ?? "body")}: ${reason}.`;
}

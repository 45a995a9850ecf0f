import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { Problem } from "./problem.ts";

interface Declaration<Path, Query, Body, Answer> {
  method: "GET" | "POST" | "DELETE";
  /** With `{name}` for each path parameter. */
  path: string;
  summary: string;
  /** Needs no credentials. Every other route does. */
  open?: true;
  params?: z.ZodType<Path>;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** Absent for 204 No Content. */
  response?: z.ZodType<Answer>;
}

export type Description = Declaration<unknown, unknown, unknown, unknown>;

/** One declaration gives a route its validation, its handler's types and its OpenAPI entry. */
export interface Route extends Description {
  run(request: FastifyRequest, reply: FastifyReply): Promise<unknown>;
}

interface Input<Path, Query, Body> {
  params: Path;
  query: Query;
  body: Body;
  request: FastifyRequest;
  reply: FastifyReply;
}

const NOTHING = z.strictObject({});

export function route<Path, Query, Body, Answer = void>(
  declaration: Declaration<Path, Query, Body, Answer>,
  handle: (input: Input<Path, Query, Body>) => Promise<NoInfer<Answer>>,
): Route {
  return {
    ...declaration,
    run: (request, reply) =>
      handle({
        params: parse(declaration.params, request.params),
        query: parse(declaration.query, request.query),
        body: parse(declaration.body, request.body ?? {}),
        request,
        reply,
      }),
  };
}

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

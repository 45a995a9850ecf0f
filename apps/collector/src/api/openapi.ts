import { problemSchema } from "@tooltrail/record/api";
import { z } from "zod";
import { type Description, type Route, route } from "./route.ts";

const jsonOf = (schema: z.ZodType): object => ({ "application/json": { schema: z.toJSONSchema(schema) } });

function parametersOf(schema: z.ZodType | undefined, place: "path" | "query"): object[] {
  if (!schema) return [];
  const { properties = {}, required = [] } = z.toJSONSchema(schema, { io: "input" });
  return Object.entries(properties).map(([name, property]) => {
    const { description, ...rest } = property as { description?: string };
    return { name, in: place, description, required: required.includes(name), schema: rest };
  });
}

const WORKSPACE = z.object({
  workspace: z
    .string()
    .optional()
    .describe("The workspace that the request is for; `GET /api/v1/session` gives the default"),
});

function successOf({ summary, response, streams, redirects }: Description): object {
  if (redirects) return { 303: { description: summary } };
  if (response) return { 200: { description: summary, content: jsonOf(response) } };
  if (!streams) return { 204: { description: "Done" } };
  return { 200: { description: summary, content: Object.fromEntries(streams.map((type) => [type, {}])) } };
}

function operationOf(described: Description): object {
  const { summary, role, everyWorkspace = false, params, query, body } = described;
  return {
    summary,
    ...(role ? { "x-role": role, "x-every-workspace": everyWorkspace } : { security: [] }),
    parameters: [
      ...parametersOf(params, "path"),
      ...parametersOf(query, "query"),
      ...parametersOf(role && WORKSPACE, "query"),
    ],
    ...(body && { requestBody: { required: true, content: jsonOf(body) } }),
    responses: {
      ...successOf(described),
      default: { description: "Why the request failed", content: jsonOf(problemSchema) },
    },
  };
}

/** The given routes and one more, which describes them and those that are served `elsewhere`. */
export function withOpenApi(
  routes: readonly Route[],
  elsewhere: readonly Description[],
  sessionCookie: string,
): Route[] {
  const describing = route(
    {
      method: "GET",
      path: "/api/v1/openapi.json",
      summary: "This description",
      role: "viewer",
      withoutTrail: true,
      response: z.looseObject({}),
    },
    async () => {
      const paths: Record<string, object> = {};
      for (const each of [...all, ...elsewhere])
        paths[each.path] = { ...paths[each.path], [each.method.toLowerCase()]: operationOf(each) };
      return {
        openapi: "3.1.0",
        info: { title: "Tooltrail", version: "1" },
        security: [{ token: [] }, { session: [] }],
        components: {
          securitySchemes: {
            token: { type: "http", scheme: "bearer" },
            session: { type: "apiKey", in: "cookie", name: sessionCookie },
          },
        },
        paths,
      };
    },
  );
  const all: Route[] = [...routes, describing];
  return all;
}

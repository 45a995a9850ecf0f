import { Doubt } from "../doubt.ts";
import { isObject, member } from "../members.ts";
import { type K8sFacets, k8sFacets } from "./k8s.ts";
import { type SqlFacets, sqlFacets } from "./sql.ts";

/** Fields that are worked out from the `sql` and `k8s` arguments. */
export const FACET_FIELDS = [
  "sql.verb",
  "sql.target",
  "sql.tables",
  "sql.functions",
  "k8s.verb",
  "k8s.resource",
  "k8s.namespace",
  "k8s.name",
  "k8s.subresource",
];

const NOT_TEXT = new Doubt("the SQL statement or Kubernetes request is not in the expected form");

export function extractFacets(name: string, argument: unknown): SqlFacets | K8sFacets | Doubt | undefined {
  if (argument === undefined) return undefined;
  if (name === "sql") {
    const query = typeof argument === "string" ? argument : textMember(argument, "query");
    return query instanceof Doubt ? query : sqlFacets(query);
  }
  const method = textMember(argument, "method");
  const path = textMember(argument, "path");
  if (method instanceof Doubt) return method;
  return path instanceof Doubt ? path : k8sFacets(method, path);
}

function textMember(argument: unknown, key: string): string | Doubt {
  if (!isObject(argument)) return NOT_TEXT;
  const value = member(argument, key) ?? "";
  return typeof value === "string" || value instanceof Doubt ? value : NOT_TEXT;
}

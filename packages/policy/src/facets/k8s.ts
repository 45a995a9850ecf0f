import { agreed, Doubt } from "../doubt.ts";

export type K8sFacets = Record<"verb" | "resource" | "namespace" | "name" | "subresource", string | Doubt>;

const IRREGULAR = new Doubt("the Kubernetes request is not in its plain form");
const NAMESPACE_ITSELF = "the Kubernetes request is for a namespace itself";

/** For each method, the verb on one object and on a collection. Other methods are their own verb. */
const VERBS = new Map([
  ["get", ["get", "list"]],
  ["head", ["get", "list"]],
  ["post", ["create", "create"]],
  ["put", ["update", "update"]],
  ["delete", ["delete", "deletecollection"]],
]);

/** Reads `/api/VERSION` or `/apis/GROUP/VERSION`, then `[/watch][/namespaces/NS]/RESOURCE[/NAME[/SUB]]`. */
export function k8sFacets(method: string, url: string): K8sFacets | Doubt {
  if (url === "") return { verb: "", resource: "", namespace: "", name: "", subresource: "" };
  const [, path = "", query = ""] = /^([^?#]*)(?:\?([^#]*))?/.exec(url) ?? [];
  // Clients and servers decode and tidy paths, which could turn this one into a path that a rule denies.
  const decoded = path.replace(/%3a/gi, ":");
  if (/^(?!\/)|[%\\\s\p{C}]|\/\/|\/\.\.?(?:\/|$)/u.test(decoded) || /[^a-z]/i.test(method)) return IRREGULAR;

  const [root, ...rest] = decoded.split("/").filter(Boolean);
  const segments = root === "api" ? rest.slice(1) : root === "apis" ? rest.slice(2) : [];
  const watchPath = segments[0] === "watch" && segments.length > 1;
  if (watchPath) segments.shift();
  const namespace = segments[0] === "namespaces" ? (segments[1] ?? "") : "";
  const isInside = namespace !== "" && segments.length > 2;
  const [resource = "", name = "", subresource = ""] = isInside ? segments.slice(2) : segments;

  const action = method.toLowerCase();
  // The API server takes any value but these two as true.
  const watchQuery = new URLSearchParams(query)
    .getAll("watch")
    .some((value) => !/^(?:0|false)$/i.test(value));
  const watches = (watchPath || watchQuery) && ["", "get", "head"].includes(action);
  return {
    verb: watches ? "watch" : (VERBS.get(action)?.[name ? 0 : 1] ?? action),
    resource,
    namespace: isInside ? namespace : agreed(["", namespace], NAMESPACE_ITSELF),
    name,
    subresource,
  };
}

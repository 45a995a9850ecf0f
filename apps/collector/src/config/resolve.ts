import { isLoopback } from "../access/origin.ts";
import {
  type ClickHouseOptions,
  type CollectorOptions,
  type KafkaOptions,
  ROLES,
  type Role,
} from "../options.ts";
import { StartupError } from "../startup-error.ts";
import { ConfigError } from "./given.ts";
import { bothNames, type Config } from "./load.ts";
import { DEFAULT_HOST, OTLP_HTTP_PORT, type SettingKey, spell, type Values } from "./settings.ts";

/**
 * `local` is for the person at this machine. A `server` is one process that others reach. A
 * `cluster` member may have replicas, and so may make up no secret.
 */
export type Deployment = "local" | "server" | "cluster";

export function deploymentOf(values: Values): Deployment {
  if (values.roles && values.roles.length < ROLES.length) return "cluster";
  if (isLoopback(values.host ?? DEFAULT_HOST) && values.publicUrl === undefined) return "local";
  return values["kafka.brokers"] || values["clickhouse.url"] ? "cluster" : "server";
}

const SECRETS_OF: Record<Role, SettingKey[]> = {
  ingest: ["ingestKey", "maskKey", "accessKey"],
  writer: ["ledger.signingKey"],
  api: ["token", "maskKey", "ingestKey", "accessKey"],
};

/** Throws ConfigError if a member of a cluster lacks a secret or an engine that its roles need. */
export async function checkCluster(values: Values): Promise<void> {
  if (deploymentOf(values) !== "cluster") return;
  requireSecrets(values);
  const { planRoles } = await import("../roles/plan.ts");
  try {
    planRoles({ ...collectorOptions(values), dataDir: "" });
  } catch (error) {
    throw error instanceof StartupError ? new ConfigError(error.message) : error;
  }
}

function requireSecrets(values: Values): void {
  const needed = (values.roles ?? ROLES).flatMap((role) =>
    SECRETS_OF[role].filter((key) => !(role === "api" && key === "ingestKey" && values.workspace)),
  );
  const missing = [...new Set(needed)].filter((key) => !(key in values));
  if (missing.length === 0) return;
  throw new ConfigError(
    `Replicas must share their secrets, so none is made up here. Give ${missing.map(bothNames).join(", ")}; "tooltrail keys generate" makes a set.`,
  );
}

type Section<Name extends string> = {
  [Key in keyof Values as Key extends `${Name}.${infer Member}` ? Member : never]: Values[Key];
};

function section<Name extends string>(values: Values, name: Name): Section<Name> {
  const members = Object.entries(values).filter(([key]) => key.startsWith(`${name}.`));
  return Object.fromEntries(
    members.map(([key, value]) => [key.slice(name.length + 1), value]),
  ) as Section<Name>;
}

function kafkaOptions(values: Values): KafkaOptions | undefined {
  const { brokers, tls, tlsCa: ca, tlsCert: cert, tlsKey: key, ...rest } = section(values, "kafka");
  const { saslMechanism: mechanism, saslUsername: username, saslPassword: password, ...topic } = rest;
  return (
    brokers && {
      brokers,
      ...topic,
      tls: tls || ca || cert ? { ca, cert, key } : undefined,
      sasl: mechanism && username && password ? { mechanism, username, password } : undefined,
    }
  );
}

/** Credentials leave the URL, so that it can be logged. */
function clickHouseOptions(values: Values): ClickHouseOptions | undefined {
  const { url, ...given } = section(values, "clickhouse");
  if (!url) return undefined;
  const { origin, pathname, username, password } = new URL(url);
  return {
    url: origin,
    database: pathname.replaceAll("/", "") || undefined,
    username: decodeURIComponent(username) || undefined,
    password: decodeURIComponent(password) || undefined,
    ...given,
  };
}

/** All but what depends on the machine: the folders, generated secrets and gRPC's port. */
export function collectorOptions(values: Values): Omit<CollectorOptions, "dataDir"> & { host: string } {
  const { url, ...forward } = section(values, "forward");
  const ledger = section(values, "ledger");
  const { cert, key } = section(values, "tls");
  const { issuer, clientId, ...oidc } = section(values, "oidc");
  return {
    host: values.host ?? DEFAULT_HOST,
    port: values.port ?? OTLP_HTTP_PORT,
    publicUrl: values.publicUrl,
    roles: values.roles,
    logLevel: values.logLevel ?? (deploymentOf(values) === "local" ? "warn" : "info"),
    workspace: values.workspace,
    adminToken: values.token,
    ingestKey: values.ingestKey,
    maskKey: values.maskKey,
    metricsToken: values.metricsToken,
    accessKey: values.accessKey,
    tls: cert && key ? { cert, key } : undefined,
    oidc: issuer && clientId ? { issuer, clientId, ...oidc } : undefined,
    kafka: kafkaOptions(values),
    clickhouse: clickHouseOptions(values),
    forward: url === undefined ? undefined : { url, ...forward },
    ledger: Object.keys(ledger).length > 0 ? ledger : undefined,
    limits: section(values, "limits"),
  };
}

/** What was given and where, with secrets hidden. */
export function describeConfig({ values, places }: Config): { key: string; value: unknown; place: string }[] {
  return (Object.keys(values) as SettingKey[]).sort().map((key) => {
    const value = values[key];
    const shown = key === "clickhouse.url" ? String(value).replace(/\/\/.*@/, "//[hidden]@") : value;
    return { key, value: spell(key).setting.secret ? "[hidden]" : shown, place: places[key] ?? "" };
  });
}

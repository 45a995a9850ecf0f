import { isAbsolute } from "node:path";
import { DEFAULT_LIMITS } from "../ingest/limits.ts";
import { ROLES } from "../options.ts";
import * as kinds from "./values.ts";

export const OTLP_HTTP_PORT = 4318;
export const OTLP_GRPC_PORT = 4317;
export const DEFAULT_HOST = "127.0.0.1";

interface Setting {
  kind: kinds.Kind;
  doc: string;
  /** What holds when it is not given, in words. */
  otherwise?: string | number;
  /** Never printed, never a flag, and can be read from a file. */
  secret?: true;
}

const count = kinds.whole(1);
const verifierKey: kinds.Kind<string> = {
  expected: "of the form NAME+ID+KEY",
  parse: (text) => (/^[^\s+]+\+[0-9a-f]{8}\+[A-Za-z0-9+/]{44}$/.test(text) ? text : undefined),
};
const absolutePath: kinds.Kind<string> = {
  expected: "an absolute path",
  parse: (text) => (isAbsolute(text) ? text : undefined),
};
const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"] as const;
const SASL_MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512"] as const;
const inMib = (bytes: number): string => `${bytes / 2 ** 20}MiB`;

/** Every setting of the collector. Its variable, its flag and its line in the manual follow from this. */
// biome-ignore format: one line for each setting reads as the table that it is
const SETTINGS = {
  host: { kind: kinds.host, otherwise: DEFAULT_HOST, doc: "The address to listen on; 0.0.0.0 for all" },
  port: { kind: kinds.port, otherwise: OTLP_HTTP_PORT, doc: "The port of OTLP/HTTP, the API, the dashboard and the metrics; 0 for any free one" },
  grpcPort: { kind: kinds.portOrOff, otherwise: `${OTLP_GRPC_PORT} if it is free and the port is ${OTLP_HTTP_PORT}`, doc: "The port of OTLP/gRPC, or off" },
  publicUrl: { kind: kinds.origin, doc: "Where browsers reach the dashboard, behind a proxy or an ingress" },
  roles: { kind: kinds.listOf(kinds.oneOf(ROLES)), otherwise: "all", doc: `Which of ${ROLES.join(", ")} this process runs` },
  logLevel: { kind: kinds.oneOf(LOG_LEVELS), otherwise: "warn for local use, otherwise info", doc: `One of ${LOG_LEVELS.join(", ")}` },
  workspace: { kind: kinds.workspace, otherwise: "the ingest key's", doc: "The workspace that requests and commands are for, unless they name another" },

  token: { kind: kinds.token, secret: true, doc: "The admin token, which signs in as an administrator of every workspace" },
  ingestKey: { kind: kinds.ingestKey, secret: true, doc: "The key that producers send with" },
  maskKey: { kind: kinds.maskKey, secret: true, doc: "The key behind the default workspace's masking tokens; give its producers the same" },
  metricsToken: { kind: kinds.token, secret: true, doc: "Reads /metrics and nothing else" },
  accessKey: { kind: kinds.longSecret, secret: true, doc: "Seals keys, tokens and group roles, and makes the other workspaces' mask keys; never give it to a producer" },

  "tls.cert": { kind: kinds.pem, secret: true, doc: "Serves HTTP and gRPC over TLS with this certificate and its chain, as PEM" },
  "tls.key": { kind: kinds.pem, secret: true, doc: "The certificate's key, as PEM" },

  "oidc.issuer": { kind: kinds.issuer, doc: "The OpenID Connect provider that people sign in with" },
  "oidc.clientId": { kind: kinds.text, doc: "The collector's id at the provider" },
  "oidc.clientSecret": { kind: kinds.text, secret: true, otherwise: "none, for a public client", doc: "Its secret there" },
  "oidc.scopes": { kind: kinds.listOf(kinds.text), otherwise: "openid, profile, email, and groups if it is offered", doc: "The scopes to ask for" },
  "oidc.groupsClaim": { kind: kinds.text, otherwise: "groups", doc: "The claim that lists a person's groups" },
  "oidc.groupRoles": { kind: kinds.groupRoles, doc: "Roles beside those that administrators add, as GROUP=ROLE,GROUP=ROLE@WORKSPACE" },

  "kafka.brokers": { kind: kinds.listOf(kinds.broker), doc: "Brokers as HOST:PORT; puts Kafka between ingest and the writers" },
  "kafka.topic": { kind: kinds.topic, otherwise: "tooltrail", doc: "The topic, which also names the writers' group and the dead-letter topic" },
  "kafka.partitions": { kind: kinds.whole(1, 10_000), otherwise: 4, doc: "Partitions of a new topic; each has one writer at a time" },
  "kafka.replicationFactor": { kind: kinds.whole(1, 100), otherwise: "3, or as many as there are brokers", doc: "Replicas of a new topic" },
  "kafka.minInsyncReplicas": { kind: kinds.whole(1, 100), otherwise: "2, or 1 below 3 replicas", doc: "Set on a new topic, and the least that an existing one may have" },
  "kafka.retentionHours": { kind: count, otherwise: 168, doc: "Set on a new topic, and the least that an existing one may have" },
  "kafka.sessionTimeoutMs": { kind: kinds.whole(1000), otherwise: 30_000, doc: "How long a silent writer keeps its partitions" },
  "kafka.tls": { kind: kinds.flag, otherwise: "true if a certificate is given", doc: "Connect to the brokers with TLS" },
  "kafka.tlsCa": { kind: kinds.pem, secret: true, otherwise: "the system's", doc: "The authorities to trust, as PEM" },
  "kafka.tlsCert": { kind: kinds.pem, secret: true, doc: "The client certificate, as PEM" },
  "kafka.tlsKey": { kind: kinds.pem, secret: true, doc: "The client certificate's key, as PEM" },
  "kafka.saslMechanism": { kind: kinds.oneOf(SASL_MECHANISMS), doc: `One of ${SASL_MECHANISMS.join(", ")}` },
  "kafka.saslUsername": { kind: kinds.text, doc: "The SASL user" },
  "kafka.saslPassword": { kind: kinds.text, secret: true, doc: "The SASL user's password" },

  "clickhouse.url": { kind: kinds.databaseUrl, doc: "A ClickHouse server's HTTP interface, in place of the embedded database" },
  "clickhouse.database": { kind: kinds.database, otherwise: "the URL's path, or tooltrail", doc: "The database, which is created if absent" },
  "clickhouse.username": { kind: kinds.text, otherwise: "the URL's, or default", doc: "The ClickHouse user" },
  "clickhouse.password": { kind: kinds.text, secret: true, otherwise: "the URL's", doc: "The ClickHouse user's password" },

  "ledger.signingKey": { kind: kinds.text, secret: true, otherwise: "one that is made in the state folder", doc: "Signs the checkpoints; the same for all writers" },
  "ledger.previousSigningKey": { kind: kinds.text, secret: true, doc: "During a rotation, the key that introduces the new one" },
  "ledger.publicKey": { kind: verifierKey, otherwise: "the signing key's, or the first that is seen", doc: "The key that the API and `tooltrail verify` trust" },
  "ledger.checkpointDir": { kind: absolutePath, otherwise: "ledger/checkpoints in the state folder", doc: "Where checkpoints are kept outside the database" },
  "ledger.webhookUrl": { kind: kinds.text, secret: true, doc: "Gets each checkpoint as a POST" },

  "forward.url": { kind: kinds.endpoint, doc: "An OTLP/HTTP endpoint that gets a copy of the masked stream" },
  "forward.headers": { kind: kinds.headers, secret: true, doc: "Headers for that endpoint, as NAME=VALUE,NAME=VALUE" },
  "forward.maxQueuedBytes": { kind: kinds.bytes, otherwise: "32MiB", doc: "What may wait to be forwarded" },

  "limits.maxBodyBytes": { kind: kinds.bytes, otherwise: inMib(DEFAULT_LIMITS.maxBodyBytes), doc: "A request's body, as sent and decompressed" },
  "limits.maxInFlightBytes": { kind: kinds.bytes, otherwise: inMib(DEFAULT_LIMITS.maxInFlightBytes), doc: "Bodies and rows of all requests in progress" },
  "limits.maxRecords": { kind: count, otherwise: DEFAULT_LIMITS.maxRecords, doc: "Records in a request" },
  "limits.maxRecordsPerSecond": { kind: count, otherwise: DEFAULT_LIMITS.maxRecordsPerSecond, doc: "Records a second for each key, in each process" },
  "limits.maxAttributes": { kind: count, otherwise: DEFAULT_LIMITS.maxAttributes, doc: "Attributes on a record" },
  "limits.maxDepth": { kind: kinds.whole(1, 256), otherwise: DEFAULT_LIMITS.maxDepth, doc: "Levels of nesting in a value" },
  "limits.maxNestedValues": { kind: count, otherwise: DEFAULT_LIMITS.maxNestedValues, doc: "Nested values in a record" },
  "limits.maxJsonItems": { kind: count, otherwise: DEFAULT_LIMITS.maxJsonItems, doc: "Objects, arrays and members in a JSON body" },
  "limits.bodyTimeoutMs": { kind: kinds.whole(100, 55_000), otherwise: DEFAULT_LIMITS.bodyTimeoutMs, doc: "How long a body may take to arrive" },
} as const satisfies Record<string, Setting>;

export type SettingKey = keyof typeof SETTINGS;

export type Values = {
  [Key in SettingKey]?: NonNullable<ReturnType<(typeof SETTINGS)[Key]["kind"]["parse"]>>;
};

/** One way to give a setting: by its value, or for a secret by the file that holds it. */
export interface Spelling {
  key: SettingKey;
  setting: Setting;
  inFile: boolean;
  /** In a configuration file. */
  name: string;
  variable: string;
  flag: string;
  /** Not for a secret's value, since anyone on the machine can read a command line. */
  flagAllowed: boolean;
}

export function spell(key: SettingKey, inFile = false): Spelling {
  const setting: Setting = SETTINGS[key];
  const name = inFile ? `${key}File` : key;
  const words = name.split(/\.|(?=[A-Z])/);
  const flag = `--${words.join("-").toLowerCase()}`;
  const flagAllowed = inFile || !setting.secret;
  return {
    key,
    setting,
    inFile,
    name,
    variable: `TOOLTRAIL_${words.join("_").toUpperCase()}`,
    flag,
    flagAllowed,
  };
}

export const SPELLINGS = (Object.entries(SETTINGS) as [SettingKey, Setting][]).flatMap(([key, { secret }]) =>
  secret ? [spell(key), spell(key, true)] : [spell(key)],
);

import type { NewGroupRole } from "@tooltrail/record/api";
import type { ForwardOptions } from "./ingest/contract.ts";
import type { IngestLimits } from "./ingest/limits.ts";

export const ROLES = ["ingest", "writer", "api"] as const;
export type Role = (typeof ROLES)[number];

export interface KafkaOptions {
  /** As `host:port`. */
  brokers: readonly string[];
  /** `tooltrail` by default. Also names the writers' group; `TOPIC.dead` holds the dead letters. */
  topic?: string | undefined;
  /** For a topic that has to be created; 4 by default. Each is a shard, and has one writer at a time. */
  partitions?: number | undefined;
  /** For a topic that has to be created. By default 3, or the number of brokers if that is lower. */
  replicationFactor?: number | undefined;
  /** Set on a new topic, and the least that an existing one may have. By default 2, or 1 with fewer than 3 replicas. */
  minInsyncReplicas?: number | undefined;
  /** Set on a new topic, and the least that an existing one may have; 168 by default. */
  retentionHours?: number | undefined;
  /** How long a silent writer keeps its shards; 30,000 by default. */
  sessionTimeoutMs?: number | undefined;
  /** Switches TLS on. All three are PEM text; without `ca` the system's authorities are trusted. */
  tls?: { ca?: string | undefined; cert?: string | undefined; key?: string | undefined } | undefined;
  sasl?:
    | { mechanism: "plain" | "scram-sha-256" | "scram-sha-512"; username: string; password: string }
    | undefined;
}

export interface ClickHouseOptions {
  /** The server's HTTP interface, such as `https://clickhouse.example.com:8443`. */
  url: string;
  /** `tooltrail` by default. Created if absent; one with the `Replicated` engine gets replicated tables. */
  database?: string | undefined;
  /** `default` by default. */
  username?: string | undefined;
  password?: string | undefined;
}

export interface LedgerOptions {
  /** Holds the keys. By default `ledger` in the data folder. */
  dir?: string | undefined;
  /** By default `checkpoints` in `dir`. */
  checkpointDir?: string | undefined;
  /** Gets each signed note as a POST. */
  webhookUrl?: string | undefined;
  /** The same for all writers of a database. Without it, one is made and kept in `dir`. */
  signingKey?: string | undefined;
  /** The key that hands over to `signingKey`. */
  previousSigningKey?: string | undefined;
  /** For a process without the signing key, which otherwise trusts the first key that it sees. */
  publicKey?: string | undefined;
}

export interface OidcOptions {
  /** Exactly as the provider gives it. Plain HTTP is for loopback only. */
  issuer: string;
  clientId: string;
  /** Absent for a public client. */
  clientSecret?: string | undefined;
  /** By default `openid`, `profile` and `email`, and `groups` if the provider offers it. */
  scopes?: readonly string[] | undefined;
  /** `groups` by default. */
  groupsClaim?: string | undefined;
  /** Beside those that administrators add. */
  groupRoles?: readonly NewGroupRole[] | undefined;
}

/** Where the trail is kept: on the ClickHouse server if one is given, and otherwise in the data folder. */
export interface StoreOptions {
  /** Holds the embedded database. */
  dataDir: string;
  clickhouse?: ClickHouseOptions | undefined;
  ledger?: LedgerOptions | undefined;
}

export interface CollectorOptions extends StoreOptions {
  /** 0 for any free port. Every role answers health checks and metrics on it. */
  port: number;
  /** 127.0.0.1 by default. */
  host?: string | undefined;
  /** The address at which people reach the collector, where a proxy stands in front of it. */
  publicUrl?: string | undefined;
  /** All by default. `ingest` and `writer` part only with Kafka, `writer` and `api` only with a server. */
  roles?: readonly Role[] | undefined;
  /** Puts Kafka between `ingest` and `writer`. */
  kafka?: KafkaOptions | undefined;
  /** Needed by `api`. On any role it also opens `/metrics`. */
  adminToken?: string | undefined;
  /** Opens `/metrics` and nothing else. */
  metricsToken?: string | undefined;
  /** As made by `formatIngestKey`. Needed by `ingest`; `api` reads its workspace unless given `workspace`. */
  ingestKey?: string | undefined;
  /** Seals keys, tokens and group roles, and gives further workspaces their mask keys. Without it there are none. */
  accessKey?: string | undefined;
  oidc?: OidcOptions | undefined;
  /** Serves HTTP and gRPC over TLS. Both are PEM text. */
  tls?: { cert: string; key: string } | undefined;
  /** The default workspace of `api`. By default the ingest key's. */
  workspace?: string | undefined;
  /** Needed by `ingest`, to mask what other SDKs send, and by `api`, to search by value. */
  maskKey?: string | undefined;
  /** Takes OTLP over gRPC on this port too; 0 for any free one. */
  grpcPort?: number | undefined;
  limits?: Partial<IngestLimits> | undefined;
  /** Sends a copy of the masked stream to another OTLP endpoint. */
  forward?: ForwardOptions | undefined;
  /** The dashboard's static export. Without it only the API is served. */
  dashboardDir?: string | undefined;
  demo?: boolean | undefined;
  logLevel?: string | undefined;
}

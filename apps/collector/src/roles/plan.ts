import { createMasker, type Masker, MaskingConfigError } from "@tooltrail/masking";
import { workspaceOfIngestKey } from "@tooltrail/record";
import { type CollectorOptions, ROLES, type Role } from "../options.ts";
import { StartupError } from "../startup-error.ts";

const MIN_TOKEN_CHARS = 16;

/** What a role needs to know of the records that it handles. */
export interface Tenancy {
  workspace: string;
  masker: Masker;
}

/** The roles that a process runs, each with its own secrets and no others. */
export interface Plan {
  ingest: Tenancy | undefined;
  writer: boolean;
  api: Tenancy | undefined;
  secrets: Pick<CollectorOptions, "adminToken" | "ingestKey" | "metricsToken">;
}

/** Refuses, before anything is opened, a mix of roles and engines that cannot work. */
export function planRoles(options: CollectorOptions): Plan {
  const { roles = ROLES, kafka, clickhouse } = options;
  const runs = (role: Role): boolean => roles.includes(role);
  if (roles.length === 0 || !roles.every((role) => ROLES.includes(role)))
    throw new StartupError(`Give one or more of the roles ${ROLES.join(", ")}.`);
  if (!kafka && runs("ingest") !== runs("writer"))
    throw new StartupError(
      "Without Kafka, ingest and writer must share a process. Run both roles, or give Kafka brokers.",
    );
  if (!clickhouse && runs("writer") !== runs("api"))
    throw new StartupError(
      "With the embedded database, writer and api must share a process. Run both roles, or give a ClickHouse URL.",
    );

  const secrets = checkSecrets(options);
  const { adminToken, ingestKey } = secrets;
  if (runs("ingest") && ingestKey === undefined)
    throw new StartupError("The ingest role needs an ingest key.");
  if (runs("api") && adminToken === undefined) throw new StartupError("The api role needs an admin token.");

  function tenancy(role: Role, workspace: string | undefined): Tenancy | undefined {
    if (!runs(role)) return undefined;
    if (!workspace)
      throw new StartupError(`The ${role} role needs a workspace, or an ingest key that names one.`);
    if (options.maskKey === undefined) throw new StartupError(`The ${role} role needs the mask key.`);
    try {
      return { workspace, masker: createMasker({ key: options.maskKey }) };
    } catch (cause) {
      throw cause instanceof MaskingConfigError ? new StartupError(cause.message, { cause }) : cause;
    }
  }
  const keyWorkspace = workspaceOfIngestKey(ingestKey ?? "");
  return {
    ingest: tenancy("ingest", keyWorkspace),
    writer: runs("writer"),
    api: tenancy("api", options.workspace ?? keyWorkspace),
    secrets,
  };
}

function checkSecrets(options: CollectorOptions): Plan["secrets"] {
  const adminToken = options.adminToken?.trim();
  const ingestKey = options.ingestKey?.trim();
  const metricsToken = options.metricsToken?.trim();
  if (ingestKey !== undefined && workspaceOfIngestKey(ingestKey) === undefined)
    throw new StartupError("The ingest key is malformed. Give one of the form tti_WORKSPACE_SECRET.");
  const isWeak = (token: string): boolean => token.length < MIN_TOKEN_CHARS || token === ingestKey;
  if (adminToken !== undefined && isWeak(adminToken)) {
    throw new StartupError(
      `The admin token is not safe. Give one of ${MIN_TOKEN_CHARS} characters or more that is not the ingest key.`,
    );
  }
  if (metricsToken !== undefined && (isWeak(metricsToken) || metricsToken === adminToken)) {
    throw new StartupError(
      `The metrics token is not safe. Give one of ${MIN_TOKEN_CHARS} characters or more that is no other key or token.`,
    );
  }
  return { adminToken, ingestKey, metricsToken };
}

import { createSecureContext } from "node:tls";
import { createMasker, MaskingConfigError } from "@tooltrail/masking";
import { workspaceOfIngestKey } from "@tooltrail/record";
import { type CollectorOptions, ROLES, type Role } from "../options.ts";
import { StartupError } from "../startup-error.ts";

const MIN_TOKEN_CHARS = 16;
const MIN_ACCESS_KEY_CHARS = 32;

/** The roles that a process runs, and the secrets that it checks. */
export interface Plan extends Record<Role, boolean> {
  secrets: Pick<CollectorOptions, "adminToken" | "ingestKey" | "metricsToken" | "accessKey">;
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
  if (!kafka && runs("api") && !runs("writer"))
    throw new StartupError(
      "The api role records who reads what, so without Kafka it must share a process with the writer. Run all roles, or give Kafka brokers.",
    );

  const secrets = checkSecrets(options);
  const { adminToken, ingestKey } = secrets;
  if (runs("ingest") && ingestKey === undefined)
    throw new StartupError("The ingest role needs an ingest key.");
  if (runs("api") && adminToken === undefined) throw new StartupError("The api role needs an admin token.");

  if (runs("api") && !options.workspace && ingestKey === undefined)
    throw new StartupError("The api role needs a workspace, or an ingest key that names one.");
  const masking = roles.find((role) => role !== "writer");
  if (masking) checkMaskKey(masking, options.maskKey);
  if (options.tls) checkCertificate(options.tls);
  return { ingest: runs("ingest"), writer: runs("writer"), api: runs("api"), secrets };
}

function checkMaskKey(role: Role, key: string | undefined): void {
  if (key === undefined) throw new StartupError(`The ${role} role needs the mask key.`);
  try {
    createMasker({ key });
  } catch (cause) {
    throw cause instanceof MaskingConfigError ? new StartupError(cause.message, { cause }) : cause;
  }
}

function checkCertificate(tls: NonNullable<CollectorOptions["tls"]>): void {
  try {
    createSecureContext(tls);
  } catch (cause) {
    throw new StartupError(
      `The TLS certificate and key cannot be used (${(cause as NodeJS.ErrnoException).code}). Give a certificate and its own key, without a passphrase.`,
      { cause },
    );
  }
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
  const accessKey = options.accessKey?.trim();
  if (accessKey !== undefined && (accessKey.length < MIN_ACCESS_KEY_CHARS || accessKey === options.maskKey)) {
    throw new StartupError(
      `The access key is not safe. Give one of ${MIN_ACCESS_KEY_CHARS} characters or more that is not the mask key.`,
    );
  }
  return { adminToken, ingestKey, metricsToken, accessKey };
}

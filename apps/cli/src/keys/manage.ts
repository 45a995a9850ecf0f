import type { Config } from "@tooltrail/collector/config";
import type { AccessRole, ApiToken, IngestKey, IssuedApiToken, IssuedIngestKey } from "@tooltrail/record/api";
import { type AuditApi, connect } from "../audit/client.ts";
import { CommandError, EXIT } from "../exit.ts";

export interface PrintOptions {
  json: boolean;
}

export interface CreateOptions extends PrintOptions {
  role?: AccessRole;
  days?: string;
}

const MAX_DAYS = 3650;

const open = ({ values }: Config): Promise<AuditApi> => connect(values, "/api/v1/");

async function readAll(api: AuditApi): Promise<{ ingestKeys: IngestKey[]; tokens: ApiToken[] }> {
  return {
    ...(await api<{ ingestKeys: IngestKey[] }>("GET", "ingest-keys")),
    ...(await api<{ tokens: ApiToken[] }>("GET", "tokens")),
  };
}

function stateOf({ revokedAt, expiresAt }: IngestKey | ApiToken): string {
  if (revokedAt) return `revoked ${revokedAt.slice(0, 10)}`;
  if (!expiresAt) return "in force";
  return `${Date.parse(expiresAt) > Date.now() ? "expires" : "expired"} ${expiresAt.slice(0, 10)}`;
}

export async function list(config: Config, { json }: PrintOptions): Promise<void> {
  const all = await readAll(await open(config));
  if (json) return console.log(JSON.stringify(all));
  const lines = [...all.ingestKeys, ...all.tokens].map((each) => [
    each.id,
    "role" in each ? each.role : "ingest",
    stateOf(each),
    each.name,
  ]);
  for (const [id = "", role = "", state = "", name] of [["ID", "ROLE", "STATE", "NAME"], ...lines])
    console.log(`${id.padEnd(14)}${role.padEnd(15)}${state.padEnd(20)}${name}`);
}

export async function create(
  config: Config,
  name: string,
  { role, days, json }: CreateOptions,
): Promise<void> {
  const lifetimeDays = days === undefined ? undefined : Number(days);
  if (days !== undefined && !(/^[1-9]\d*$/.test(days) && Number(days) <= MAX_DAYS))
    throw new CommandError(EXIT.wrongInput, `--days must be a whole number from 1 to ${MAX_DAYS}.`);
  const api = await open(config);
  const issued = await api<IssuedIngestKey | IssuedApiToken>("POST", role ? "tokens" : "ingest-keys", {
    name,
    role,
    lifetimeDays,
  });
  if (json) return console.log(JSON.stringify(issued));
  // On stderr, so that stdout can go straight into a file of variables.
  console.error(`Issued ${issued.id} for the workspace ${issued.workspace}. This is not shown again.`);
  console.log(
    "maskKey" in issued
      ? `TOOLTRAIL_INGEST_KEY=${issued.secret}\nTOOLTRAIL_MASK_KEY=${issued.maskKey}`
      : `TOOLTRAIL_TOKEN=${issued.secret}`,
  );
}

export async function revoke(config: Config, id: string, { json }: PrintOptions): Promise<void> {
  const api = await open(config);
  const { ingestKeys, tokens } = await readAll(api);
  const found = [...ingestKeys, ...tokens].find((each) => each.id === id);
  if (!found)
    throw new CommandError(
      EXIT.wrongInput,
      'No key or token in this workspace has this id. "tooltrail keys list" shows them.',
    );
  const revoked = await api<IngestKey | ApiToken>(
    "DELETE",
    `${"role" in found ? "tokens" : "ingest-keys"}/${id}`,
  );
  console.log(json ? JSON.stringify(revoked) : `Revoked ${id} (${revoked.name}).`);
}

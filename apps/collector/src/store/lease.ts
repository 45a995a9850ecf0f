import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { StartupError } from "../startup-error.ts";
import type { Engine } from "./engine.ts";
import { sql } from "./sql.ts";

const RENEW_INTERVAL_MS = 2000;
const LEASE_SECONDS = 8;
const POLL_INTERVAL_MS = 250;

/**
 * Claims the right to write to a server's database. The writers of one Kafka topic share it, and a
 * writer without a topic holds it alone. It only refuses a wrong set-up: `ShardStore.append` keeps
 * the rows right even if two hold it. Returns the function that gives it up.
 */
export async function takeLease(engine: Engine, topic = ""): Promise<() => Promise<void>> {
  // The data folder's lock does the same.
  if (engine.kind === "embedded") return async () => {};
  const holder = randomUUID();
  const write = (released: 0 | 1): Promise<void> =>
    engine.execute(sql`INSERT INTO leases SELECT ${holder}, ${topic}, ${released}, now64(3)`);
  // An unrecorded release runs out by itself.
  const release = (): Promise<void> => write(1).catch(() => {});

  /** When a rival that still holds the lease last renewed it, by the server's clock. */
  async function rivalSeenAt(): Promise<string | undefined> {
    const [rival] = await engine.lookUp<[string]>(sql`
      SELECT max(renewedAt) AS seenAt FROM leases
      WHERE renewedAt > now64(3) - ${LEASE_SECONDS} AND holder != ${holder} AND (topic = '' OR topic != ${topic})
      GROUP BY holder HAVING NOT max(released) ORDER BY seenAt DESC LIMIT 1`);
    return rival?.[0];
  }

  // The lease of a killed writer runs out, while that of a live one is renewed.
  const firstSeenAt = await rivalSeenAt();
  for (let seenAt = firstSeenAt; seenAt !== undefined; seenAt = await rivalSeenAt()) {
    if (seenAt !== firstSeenAt) throw new LeaseRefusal();
    await sleep(POLL_INTERVAL_MS);
  }
  await write(0);
  if ((await rivalSeenAt()) !== undefined) {
    await release();
    throw new LeaseRefusal();
  }

  let isRenewing = false;
  const timer = setInterval(async () => {
    if (isRenewing) return;
    isRenewing = true;
    await Promise.allSettled([write(0)]);
    isRenewing = false;
  }, RENEW_INTERVAL_MS).unref();
  return async () => {
    clearInterval(timer);
    await release();
  };
}

/** Another process holds the lease. */
export class LeaseRefusal extends StartupError {
  constructor() {
    super(
      "Another writer is using this ClickHouse database. Stop it, or give all writers the same Kafka topic.",
    );
  }
}

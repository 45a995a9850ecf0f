import { join } from "node:path";
import type { Role } from "@tooltrail/collector";
import { type Admin, Kafka, logLevel } from "kafkajs";
import { hex } from "../../apps/collector/test/support/rows.ts";
import { type LocalKafka, startKafka } from "../../infra/kafka/launcher.ts";
import { secrets, WORKSPACE } from "./load.ts";
import type { Rig, Site } from "./rig.ts";
import type { Service } from "./service.ts";

export const TOPIC = "tooltrail";
export const BROKERS = 3;
const SESSION_TIMEOUT_MS = 3000;

export interface Cluster extends Rig {
  kafka: LocalKafka;
  /** A new connection each time, since an old one may be to a broker that is gone. */
  administer<Result>(task: (admin: Admin) => Promise<Result>): Promise<Result>;
  /** Of each pair one is struck. The other lives through the whole campaign, so that a leak would show. */
  ingest: { victim: Service; survivor: Service };
  writer: { victim: Service; survivor: Service };
  /** The return of the last broker that was lost. Rounds go on meanwhile. */
  brokerBack: Promise<unknown>;
}

/** Three brokers, two processes of `ingest`, two writers, an `api`, and the engine behind the test front. */
export async function startCluster(site: Site): Promise<Cluster> {
  const disk = await site.disk("store-disk");
  const store = site.service("store", {
    program: "front-process",
    options: (formerUrl) => ({ dataDir: disk.path, port: formerUrl ? Number(new URL(formerUrl).port) : 0 }),
  });
  const kafka = await startKafka({ brokers: BROKERS });
  site.onClose(kafka.stop);
  await store.start();

  const { adminToken, ingestKey, maskKey, metricsToken } = secrets;
  const checkpointDir = join(site.folder, "checkpoints");
  const shared = {
    port: 0,
    metricsToken,
    kafka: { brokers: kafka.brokers, topic: TOPIC, partitions: 2, sessionTimeoutMs: SESSION_TIMEOUT_MS },
    clickhouse: { url: store.url },
  };
  const settingsOf = {
    ingest: { ingestKey, maskKey },
    writer: { ledger: { signingKey: hex(32), checkpointDir } },
    api: { adminToken, maskKey, workspace: WORKSPACE, ledger: { checkpointDir } },
  };
  const service = (role: Role, name: string): Service =>
    site.service(name, {
      program: "collector-process",
      options: () => ({ ...shared, ...settingsOf[role], roles: [role], dataDir: join(site.folder, name) }),
    });
  const pair = (role: Role) => ({ victim: service(role, `${role}-victim`), survivor: service(role, role) });
  const [ingest, writer, api] = [pair("ingest"), pair("writer"), service("api", "api")];
  const roles = [...Object.values(ingest), ...Object.values(writer), api];
  await Promise.all(roles.map((role) => role.start()));

  const client = new Kafka({ brokers: kafka.brokers, logLevel: logLevel.NOTHING });
  return {
    ingests: Object.values(ingest),
    api,
    store,
    disk,
    services: [...roles, store],
    watched: [ingest.survivor, writer.survivor, api],
    storesAtOnce: false,
    kafka,
    ingest,
    writer,
    brokerBack: Promise.resolve(),
    async administer(task) {
      const admin = client.admin();
      try {
        await admin.connect();
        return await task(admin);
      } finally {
        await admin.disconnect();
      }
    },
  };
}

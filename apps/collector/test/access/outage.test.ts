import { expect, test } from "vitest";
import { ChangeLog } from "../../src/access/change-log.ts";
import { ChangeTopic } from "../../src/access/change-topic.ts";
import { formatChange } from "../../src/access/changes.ts";
import { Directory } from "../../src/access/directory.ts";
import { Pushback } from "../../src/ingest/contract.ts";
import { LogError } from "../../src/stream/log.ts";

function withoutKafka(readStored) {
  const topic = new ChangeTopic({ bounds: () => Promise.reject(new LogError("other", "No broker")) }, "t");
  const directory = new Directory({});
  return { directory, changes: new ChangeLog({ directory, topic, readStored, logger: console }) };
}

test("while Kafka is away, a process goes by the database, and without one lets no key in", async () => {
  const revocation = { type: "revoked", id: "key-1", workspace: "test", by: "a", byName: "a", at: "now" };
  const api = withoutKafka(async () => [formatChange(revocation, undefined)]);
  await api.changes.current();
  expect([...api.directory.ended.keys()]).toEqual(["key-1"]);
  for (const readStored of [undefined, () => Promise.reject(new Error("down"))])
    await expect(withoutKafka(readStored).changes.current()).rejects.toBeInstanceOf(Pushback);
});

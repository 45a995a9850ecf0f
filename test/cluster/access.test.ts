import { expect, test } from "vitest";
import { secrets } from "../../apps/collector/test/support/collector.ts";
import { idOf, producer } from "../../apps/collector/test/support/rows.ts";
import { callerOf, signedIn } from "../../apps/collector/test/support/team.ts";
import { newCluster } from "./support/cluster.ts";

const { accessKey } = secrets;

test("keys, tokens and sign-outs hold in every process as soon as they are answered, even with no writer", async () => {
  const cluster = await newCluster();
  const [ingest, first, second] = await Promise.all([
    cluster.start(["ingest"], { accessKey, clickhouse: undefined }),
    ...[1, 2].map(() => cluster.start(["api"], { accessKey, publicUrl: "http://trail.example.com" })),
  ]);
  const root = callerOf(first.url);
  await root.json("POST", "workspaces", { name: "second" });
  const key = await root.json("POST", "ingest-keys?workspace=second", { name: "billing" });
  const call = producer().call();
  await ingest.send([call], key.secret);
  const token = await root.json("POST", "tokens?workspace=second", { name: "wallboard", role: "viewer" });
  const cookie = await signedIn(first.url, secrets.adminToken);
  const elsewhere = (credential) => callerOf(second.url, credential).status("GET", "session");
  expect([await elsewhere(token.secret), await elsewhere(cookie)]).toEqual([200, 200]);

  // Each is in use until the moment of its end, so that no process has a reason to ask again.
  async function endedWhileInUse(end, use) {
    let done = false;
    const ending = end.finally(() => {
      done = true;
    });
    while (!done) await use();
    expect(await ending).toBeLessThan(300);
    return use();
  }
  const send = (to) => callerOf(to.url, key.secret).status("POST", "/v1/logs", {});
  expect(
    await endedWhileInUse(root.status("DELETE", `ingest-keys/${key.id}?workspace=second`), () =>
      send(ingest),
    ),
  ).toBe(401);
  expect(
    await endedWhileInUse(root.status("DELETE", `tokens/${token.id}?workspace=second`), () =>
      elsewhere(token.secret),
    ),
  ).toBe(401);
  expect(
    await endedWhileInUse(callerOf(first.url, cookie).status("DELETE", "session"), () => elsewhere(cookie)),
  ).toBe(401);

  const late = await cluster.start(["ingest", "writer"], { accessKey });
  expect(await send(late)).toBe(401);
  await cluster.drained();
  expect(await callerOf(second.url).json("GET", `calls/${idOf(call)}?workspace=second`)).toMatchObject({
    ingestKeyId: key.id,
  });
  const inKafka = (await cluster.messages(`${cluster.kafka.topic}.access`))
    .map(({ value }) => String(value))
    .join();
  expect(inKafka).toContain(key.id);
  for (const secret of [key.secret, key.maskKey, token.secret]) expect(inKafka).not.toContain(secret);
});

test("keys that were issued before Kafka reach an ingest that has only Kafka", async () => {
  const cluster = await newCluster();
  const alone = await cluster.start(["ingest", "writer", "api"], { accessKey, kafka: undefined });
  const key = await callerOf(alone.url).json("POST", "ingest-keys", { name: "billing" });
  await alone.child.stop();
  await cluster.start(["api"], { accessKey });
  const ingest = await cluster.start(["ingest"], { accessKey, clickhouse: undefined });
  await expect
    .poll(() => callerOf(ingest.url, key.secret).status("POST", "/v1/logs", {}), { timeout: 30_000 })
    .toBe(200);
});

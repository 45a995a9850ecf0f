import { SigningKey } from "@tooltrail/ledger";
import { expect, test } from "vitest";
import { bundleOf, check, download, linesOf, rowsOf } from "../../apps/collector/test/evidence/support.ts";
import { clientOf } from "../../apps/collector/test/support/collector.ts";
import { hex, producer } from "../../apps/collector/test/support/rows.ts";
import { newCluster, sendUntilTaken } from "./support/cluster.ts";

test("an api without the signing key exports every shard, and a cursor follows them all", async () => {
  const cluster = await newCluster();
  const signingKey = hex(24);
  const [ingest, api] = await Promise.all([
    cluster.start(["ingest"], { clickhouse: undefined }),
    cluster.start(["api"]),
    cluster.start(["writer"], { ledger: { signingKey } }),
  ]);
  const client = clientOf(api.url);
  const pairs = Array.from({ length: 16 }, () => [producer(), producer()]);
  async function round(rule) {
    const rows = pairs.flatMap(([agent, server]) => {
      const sent = agent.sent();
      return [sent, server.received(sent, { rule })];
    });
    await sendUntilTaken(ingest, rows);
    await cluster.drained();
  }
  const callsAmong = (rows) => rows.filter(({ kind }) => kind === "call");

  await round("first");
  for (const query of ["", "rule=first"]) {
    const files = await bundleOf(client, query);
    expect(await check(files, new SigningKey(signingKey).verifier)).toMatchObject({
      intact: true,
      manifest: { shards: [{ shard: 0 }, { shard: 1 }] },
    });
    expect(callsAmong(rowsOf(files))).toHaveLength(32);
  }
  const { cursor } = await download(client, "format=jsonl");
  await round("second");
  expect(callsAmong(linesOf((await download(client, `format=jsonl&after=${cursor}`)).bytes))).toHaveLength(
    32,
  );
});

import { expect, onTestFinished, test } from "vitest";
import { openDataFolder } from "../src/store/data-folder.ts";
import { countFacets, MAX_PAIRED_VIEWS } from "../src/store/facets.ts";
import { ShardStore } from "../src/store/shard.ts";
import { Appender } from "../src/writer/appender.ts";
import { scratchFolders } from "./support/collector.ts";
import { nowUs, producer } from "./support/rows.ts";

const folder = scratchFolders();

test("facets count calls exactly up to their limit, and past it say that they are lower bounds", async () => {
  const engine = await openDataFolder(folder());
  onTestFinished(() => engine.close());
  const appender = new Appender(new ShardStore(engine, 0), { stored() {}, repeatsDropped() {} });
  const [agent, server] = [producer({ service: "agent" }), producer()];
  const countAfter = async (rows) => {
    await appender.append({ rows, sealedAt: nowUs() });
    const scope = { engine, workspace: "test", heads: [appender.head], at: nowUs() };
    return countFacets(scope, { fields: {} }, ["tool", "service", "user"]);
  };

  const pairs = MAX_PAIRED_VIEWS / 2 - 1;
  const paired = Array.from({ length: pairs }, () => agent.sent()).flatMap((sent) => [
    sent,
    server.received(sent),
  ]);
  expect(await countAfter([...paired, agent.sent(), server.call()])).toEqual({
    estimated: false,
    facets: {
      tool: [{ value: "refund", count: pairs + 2 }],
      service: ["agent", "billing"].map((value) => ({ value, count: pairs + 1 })),
      user: [],
    },
  });
  expect(await countAfter([server.call()])).toMatchObject({
    estimated: true,
    facets: { tool: [{ value: "refund", count: pairs + 2 }] },
  });
});

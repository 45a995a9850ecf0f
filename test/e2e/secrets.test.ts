import { randomBytes } from "node:crypto";
import { afterEach, expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.ts";
import { textOfFiles, textOfStore } from "../support/stored-text.ts";
import { connectTo } from "./fixtures/connect.ts";

const sandbox = new Sandbox();
afterEach(() => sandbox.close());

const TOOLS = ["echo", "fail", "log", "query"];
const letters = (count) =>
  Array.from(randomBytes(count), (byte) => String.fromCharCode(97 + (byte % 26))).join("");

test("planted secrets are in no file, row, log or answer", async () => {
  const planted = {
    key: randomBytes(18).toString("hex"),
    mailbox: letters(14),
    password: letters(16),
    word: letters(12),
  };
  const input = {
    orderId: "order-4711",
    apiKey: `ghp_${planted.key}`,
    email: `${planted.mailbox}@example.com`,
    password: planted.password,
    note: `The merger with ${planted.word} closes soon.`,
    nested: [{ callback: `https://example.com/hook?access_token=${planted.key}` }],
  };
  const home = sandbox.folder();
  const places = {};

  // With no collector yet, the records stay in the journal, where they can be searched.
  const vault = await connectTo("vault.js", { env: { TOOLTRAIL_HOME: home } });
  const results = [];
  for (const tool of TOOLS) results.push(await vault.call(tool, input));
  expect(results[0].structuredContent).toEqual(input);
  places.serverLog = await vault.close();
  places.journal = textOfFiles(home);

  const { api, program } = await sandbox.up({ home, env: { TOOLTRAIL_LOG_LEVEL: "trace" } });
  const calls = await api.awaitCalls({ method: "tools/call" }, TOOLS.length);
  const search = `calls?q=${encodeURIComponent(input.email)}`;
  expect((await api.get(search)).calls).toHaveLength(TOOLS.length);
  const paths = [
    "calls",
    search,
    "events",
    "facets?fields=tool,user,agent",
    ...calls.flatMap((call) => [`calls/${call.id}`, `chains/${call.chainId}`]),
  ];
  places.answers = JSON.stringify(await Promise.all(paths.map((path) => api.get(path))));

  const { stdout, stderr } = await program.stop();
  places.collectorLog = stdout + stderr;
  places.files = textOfFiles(home);
  places.rows = await textOfStore(sandbox, home);

  // The search would have found them: what may be kept of the same calls is there.
  for (const place of ["journal", "answers", "rows"]) {
    for (const kept of ["order-4711", "Cannot use", "Using", "FROM notes"])
      expect(places[place].includes(kept), `${kept} in ${place}`).toBe(true);
  }
  expect(places.serverLog).toContain("echo");

  const leaks = Object.entries(places).flatMap(([place, text]) =>
    Object.keys(planted).flatMap((name) => (text.includes(planted[name]) ? `${name} in ${place}` : [])),
  );
  expect(leaks).toEqual([]);
});

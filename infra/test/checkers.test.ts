import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT, Sandbox } from "../../test/support/sandbox.ts";
import { check, outputOf } from "./tools.ts";

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

const read = (path) => readFileSync(join(ROOT, path), "utf8");

test("every alert fires in a case of its own, and is in the manual", async () => {
  await outputOf(check(sandbox, "promtool", "test", "rules", "infra/prometheus/alerts.test.yaml"));
  const alerts = parse(read("infra/prometheus/alerts.yaml")).groups.flatMap(({ rules }) =>
    rules.map(({ alert }) => alert),
  );
  const fired = parse(read("infra/prometheus/alerts.test.yaml"))
    .tests.flatMap((each) => each.alert_rule_test)
    .filter((each) => each.exp_alerts);
  expect(new Set(fired.map(({ alertname }) => alertname))).toEqual(new Set(alerts));
  for (const alert of alerts) expect(read("docs/operations.md")).toContain(alert);
});

test("the workflow passes actionlint, and only its release job may write", async () => {
  await outputOf(check(sandbox, "actionlint", ".github/workflows/ci.yaml"));
  const { permissions, jobs } = parse(read(".github/workflows/ci.yaml"));
  expect(permissions).toEqual({ contents: "read" });
  expect(Object.keys(jobs).filter((name) => jobs[name].permissions)).toEqual(["release"]);
});

test("the smoke test passes on a real collector, whose metrics Prometheus can read", async () => {
  const keys = JSON.parse(await outputOf(sandbox.run(["keys", "generate", "--json"])));
  const folder = sandbox.folder();
  const { url, api } = await sandbox.up({ home: folder, env: { ...keys, TOOLTRAIL_TOKEN: undefined } });
  const lines = Object.entries({ ...keys, TOOLTRAIL_TOKEN: api.token }).map((pair) => pair.join("="));
  writeFileSync(join(folder, ".env"), lines.join("\n"));
  await outputOf(check(sandbox, "bash", "infra/compose/smoke.sh", join(folder, ".env"), url, url));

  const headers = { authorization: `Bearer ${keys.TOOLTRAIL_METRICS_TOKEN}` };
  const metrics = await (await fetch(`${url}/metrics`, { headers })).text();
  expect(metrics).toContain('method="ping",tool="",outcome="ok"} 1');
  // prom-client's own metrics of Node break promtool's naming advice.
  writeFileSync(join(folder, "metrics"), metrics.replace(/^(# \w+ )?nodejs_.*\n/gm, ""));
  const script = 'PATH=.cache/checkers/bin:$PATH promtool check metrics < "$0"';
  await outputOf(check(sandbox, "bash", "-c", script, join(folder, "metrics")));
});

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  ConfigError,
  checkCluster,
  collectorOptions,
  deploymentOf,
  describeConfig,
  loadConfig,
  SPELLINGS,
} from "../src/config/index.ts";
import { scratchFolders, secrets } from "./support/collector.ts";
import { hex } from "./support/rows.ts";

const folder = scratchFolders()();

function save(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const load = ({ yaml, environment = {}, flags = {}, name = "c.yaml" }) =>
  loadConfig({ file: yaml === undefined ? undefined : save(name, yaml), environment, flags });
const options = async (sources) => collectorOptions((await load(sources)).values);

async function refusal(sources) {
  const error = await load(sources).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ConfigError);
  return error.message.replaceAll(join(folder, "/"), "");
}

test("by default the collector is on loopback, embedded, and contacts no one", async () => {
  expect(await options({})).toEqual({ host: "127.0.0.1", port: 4318, logLevel: "warn", limits: {} });
});

test("a flag beats the environment, which beats the file", async () => {
  const environment = { TOOLTRAIL_PORT: "2", TOOLTRAIL_GRPC_PORT: "2", TOOLTRAIL_HOST: " " };
  expect(
    (await load({ yaml: "host: '::'\nport: 1\ngrpcPort: 1", environment, flags: { "--port": "3" } })).values,
  ).toMatchObject({ host: "::", grpcPort: 2, port: 3 });
});

test("a whole file becomes the collector's options", async () => {
  const password = `00${hex(8)}`;
  save("token", `\uFEFF${secrets.adminToken}\r\n`);
  const yaml = `
roles: [ingest, Writer]
tokenFile: token
publicUrl: https://Trail.example.com/
kafka:
  brokers: ["a:9092", "b:9093"]
  tls: yes
  sasl: { mechanism: SCRAM-SHA-512, username: app, password: ${password} }
clickhouse.url: http://me:p%40ss@db:8123/audit
forward: { url: "https://otlp.example.com/base/", headers: { x-key: "a,b=100%" } }
limits: { max_body_bytes: 4 MiB }`;
  expect(await options({ yaml })).toEqual({
    host: "127.0.0.1",
    port: 4318,
    logLevel: "info",
    roles: ["ingest", "writer"],
    adminToken: secrets.adminToken,
    publicUrl: "https://trail.example.com",
    kafka: {
      brokers: ["a:9092", "b:9093"],
      tls: {},
      sasl: { mechanism: "scram-sha-512", username: "app", password },
    },
    clickhouse: { url: "http://db:8123", database: "audit", username: "me", password: "p@ss" },
    forward: { url: "https://otlp.example.com/base", headers: { "x-key": "a,b=100%" } },
    limits: { maxBodyBytes: 4 * 2 ** 20 },
  });
});

test.each([
  ["c.yaml", "\uFEFF---\r\nkafka:  # ours\r\n  brokers:\r\n  - a:1\r\n  - b:2\r\nlimits:\r\n"],
  ["c.yaml", "Kafka.Brokers: 'a:1, b:2,'"],
  ["c.json", '{\n\t// ours\n\t"kafka": { "brokers": ["a:1", "b:2",], },\n}'],
])("%s as people type it gives the same (%#)", async (name, yaml) => {
  expect((await load({ name, yaml })).values).toEqual({ "kafka.brokers": ["a:1", "b:2"] });
});

test.each([
  [
    "port: 1\nkafka:\n  borkers: a:1",
    "c.yaml:3: kafka.borkers is not a setting. Did you mean kafka.brokers?",
  ],
  ["kafak:\n  brokers: a:1", "c.yaml:1: kafak is not a setting. Did you mean kafka?"],
  ["kafka:\nbrokers: a:1", "c.yaml:2: brokers is not a setting. Did you mean kafka.brokers?"],
  ["adminToken: x", "c.yaml:1: adminToken is not a setting. Did you mean token?"],
  ["\n\nport: 70000", "c.yaml:3: port must be a whole number from 0 to 65535"],
  ["limits:\n  maxRecords: 1.000", "c.yaml:2: limits.maxRecords must be a whole number"],
  ["port: 1\nPort: 2", "c.yaml:2: port is already given by c.yaml:1: port."],
  ["\n", "c.yaml is empty"],
  ['clickhouse.username: "me\\0"', "without control characters"],
  ["port:", "c.yaml:1: port is empty"],
  ["kafka: a:1", 'c.yaml:1: kafka must hold "key: value" lines'],
  ["kafka:\n\tbrokers: a:1", "c.yaml:2: the line is indented with a tab"],
  ["kafka:\n  topic: t", "c.yaml:2: kafka.topic needs kafka.brokers (TOOLTRAIL_KAFKA_BROKERS)"],
  ["kafka: { brokers: 'a:1', saslUsername: me }", "needs kafka.saslMechanism"],
  ["publicUrl: https://example.com/trail", "without a path"],
  [`token: $${"{TOOLTRAIL_TOKEN}"}`, "c.yaml:1: token refers to a variable"],
  ["tokenFile: absent", "c.yaml:1: tokenFile names a file that cannot be read (ENOENT)"],
  [Buffer.from("\uFEFFport: 1", "utf16le"), "c.yaml is not UTF-8 text"],
])("a mistake in a file is named with its line (%#)", async (yaml, message) => {
  expect(await refusal({ yaml })).toContain(message);
});

describe("the environment", () => {
  test.each([
    ["TOOLTRAIL_KAFKA_BROKER", "TOOLTRAIL_KAFKA_BROKERS"],
    ["TOOLTRAIL_CLICKHOUSE_URI", "TOOLTRAIL_CLICKHOUSE_URL"],
    ["TOOLTRAIL_ADMIN_TOKEN", "TOOLTRAIL_TOKEN"],
    ["TOOLTRAIL_INGESTKEY", "TOOLTRAIL_INGEST_KEY"],
    ["TOOLTRAIL_HOEM", "TOOLTRAIL_HOME"],
    ["tooltrail_port", "TOOLTRAIL_PORT"],
  ])("%s is taken for %s", async (name, right) => {
    expect(await refusal({ environment: { [name]: "x" } })).toBe(
      `${name} is not a setting. Did you mean ${right}?`,
    );
  });

  test("may hold the library's variables, and those that Kubernetes adds for a Service", async () => {
    const names = [
      "URL",
      "HOME",
      "AGENT",
      "ENVIRONMENT",
      "SERVICE_HOST",
      "API_SERVICE_PORT_HTTP",
      "PORT_4318_TCP",
    ];
    const environment = Object.fromEntries(
      [...names, "PORT", "INGEST_PORT"].map((name) => [`TOOLTRAIL_${name}`, "tcp://192.0.2.1:4318"]),
    );
    expect(await load({ environment })).toEqual({ values: {}, places: {}, warnings: [] });
  });

  test("gets a warning for a stranger, and an error for one among Kafka's", async () => {
    expect((await load({ environment: { TOOLTRAIL_COLOUR: "x" } })).warnings).toEqual([
      expect.stringContaining("TOOLTRAIL_COLOUR"),
    ]);
    expect(await refusal({ environment: { TOOLTRAIL_KAFKA_BOOTSTRAP_SERVERS: "a:1" } })).toContain(
      "not a setting",
    );
  });

  test("may not give a secret twice, nor one secret for two purposes", async () => {
    const token = hex(16);
    expect(await refusal({ environment: { TOOLTRAIL_TOKEN: token, TOOLTRAIL_TOKEN_FILE: "f" } })).toContain(
      "already given",
    );
    expect(
      await refusal({ environment: { TOOLTRAIL_TOKEN: token, TOOLTRAIL_METRICS_TOKEN: token } }),
    ).toContain("is the same as");
  });
});

test("no secret is printed, wherever it was put and however the file is damaged", async () => {
  const secret = `Zq${hex(16)}7`;
  const shown = (sources) =>
    load(sources).then(
      (config) =>
        JSON.stringify([
          describeConfig(config).filter(({ key }) => /token|key|password|headers|clickhouse\.url/i.test(key)),
          config.warnings,
        ]),
      (error) => {
        expect(error).toBeInstanceOf(ConfigError);
        return error.message;
      },
    );
  for (const { variable } of SPELLINGS)
    expect(await shown({ environment: { [variable]: secret } })).not.toContain(secret);

  const yaml = `token: ${secret}\nclickhouse:\n  url: http://me:${secret}@db:8123\nforward:\n  url: http://a\n  headers: { key: ${secret} }\n`;
  const damage = fc.tuple(fc.nat(yaml.length), fc.nat(2), fc.constantFrom("", ...":\n\t\"'{[*&!%@|>#,?- "));
  await fc.assert(
    fc.asyncProperty(fc.array(damage, { maxLength: 2 }), async (edits) => {
      const damaged = edits.reduce(
        (text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut),
        yaml,
      );
      expect(await shown({ yaml: damaged })).not.toContain(secret.slice(8, -8));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("groups get their roles from a mapping or a variable, and an issuer is kept as written", async () => {
  const environment = {
    TOOLTRAIL_OIDC_ISSUER: "https://login.example.com/app/",
    TOOLTRAIL_OIDC_CLIENT_ID: "trail",
  };
  const withRoles = (text) =>
    loadConfig({ environment: { ...environment, TOOLTRAIL_OIDC_GROUP_ROLES: text } });
  const { oidc } = collectorOptions(
    (await withRoles("Site Reliability = Viewer, /audit=auditor@eu approver@eu")).values,
  );
  expect(oidc).toEqual({
    issuer: environment.TOOLTRAIL_OIDC_ISSUER,
    clientId: "trail",
    groupRoles: [
      { group: "Site Reliability", role: "viewer", workspace: "*" },
      { group: "/audit", role: "auditor", workspace: "eu" },
      { group: "/audit", role: "approver", workspace: "eu" },
    ],
  });
  const file = save(
    "c.yaml",
    "oidc:\n  groupRoles:\n    Site Reliability: viewer\n    /audit: auditor@eu, approver@eu\n",
  );
  expect(collectorOptions((await loadConfig({ file, environment })).values).oidc).toEqual(oidc);
  for (const wrong of [
    "ops=vewer,audit=auditor",
    "ops",
    "ops=viewer@",
    "=viewer",
    "cn=ops,dc=example=viewer",
  ])
    await expect(withRoles(wrong), wrong).rejects.toThrow("GROUP=ROLE");
  await expect(
    loadConfig({ environment: { ...environment, TOOLTRAIL_OIDC_ISSUER: "http://login.example.com" } }),
  ).rejects.toThrow("https");
});

const signingWriter = { roles: ["writer"], "ledger.signingKey": "x" };
test.each([
  [{}, "local", undefined],
  [{ "kafka.brokers": ["a:1"] }, "local", undefined],
  [{ host: "0.0.0.0" }, "server", undefined],
  [{ publicUrl: "https://example.com" }, "server", undefined],
  [{ host: "0.0.0.0", "kafka.brokers": ["a:1"] }, "cluster", /INGEST_KEY.*MASK_KEY.*TOOLTRAIL_TOKEN/],
  [
    { roles: ["ingest"], ingestKey: "x" },
    "cluster",
    /Give maskKey \(TOOLTRAIL_MASK_KEY\), accessKey \(\w+\);/,
  ],
  [{ roles: ["writer"] }, "cluster", /TOOLTRAIL_LEDGER_SIGNING_KEY/],
  [signingWriter, "cluster", /give Kafka brokers/],
  [{ ...signingWriter, "kafka.brokers": ["a:1"], "clickhouse.url": "http://db" }, "cluster", undefined],
])("%j is a %s deployment, with what it must be given", async (values, deployment, missing) => {
  expect(deploymentOf(values)).toBe(deployment);
  if (missing) await expect(checkCluster(values)).rejects.toThrow(missing);
  else await checkCluster(values);
});

test("the manual's table is current (to rewrite it, run this test with --update)", async () => {
  const page = new URL("../../../docs/configuration.md", import.meta.url);
  const lines = SPELLINGS.filter(({ inFile }) => !inFile).map(
    ({ name, variable, setting: { secret, otherwise = "", doc } }) =>
      `| \`${name}\`${secret ? " †" : ""} | \`${variable}\` | ${otherwise} | ${doc} |\n`,
  );
  const head = "| Key | Variable | Default | Meaning |\n|---|---|---|---|\n";
  const [prose] = readFileSync(page, "utf8").split("| Key | Variable |");
  await expect(prose + head + lines.join("")).toMatchFileSnapshot("../../../docs/configuration.md");
});

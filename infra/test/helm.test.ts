import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { Sandbox } from "../../test/support/sandbox.ts";
import { check, outputOf, settingsFrom } from "./tools.ts";

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

const CHART = ["infra/helm/tooltrail", "--values", "infra/helm/example-values.yaml"];
const ROLES = ["ingest", "writer", "api"];
const template = (...more) => check(sandbox, "helm", "template", "audit", ...CHART, ...more);

let objects = [];
const find = (kind, role) =>
  objects.find((each) => each.kind === kind && (!role || each.metadata.name === `audit-tooltrail-${role}`));

beforeAll(async () => {
  const more = ["--set-file", "monitoring.rules=infra/prometheus/alerts.yaml"];
  more.push("--set", "settings.forward.url=https://otlp.example.com,settings.limits.maxBodyBytes=10000000");
  const extra = ["KAFKA_SASL_PASSWORD", "KAFKA_TLS_CA", "OIDC_CLIENT_SECRET", "LEDGER_WEBHOOK_URL"];
  more.push("--set", `secret.extraKeys={${extra.map((name) => `TOOLTRAIL_${name}`)}}`);
  objects = parseAllDocuments(await outputOf(template(...more))).map((document) => document.toJS());
});

test("the chart passes lint", () => outputOf(check(sandbox, "helm", "lint", "--strict", ...CHART)));

test.each(ROLES)("the %s pod is confined, limited and probed", (role) => {
  const probe = (path) => ({ httpGet: { path } });
  expect(find("Deployment", role).spec.template.spec).toMatchObject({
    automountServiceAccountToken: false,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    containers: [
      {
        securityContext: {
          readOnlyRootFilesystem: true,
          allowPrivilegeEscalation: false,
          capabilities: { drop: ["ALL"] },
        },
        resources: { limits: { cpu: expect.any(String), memory: expect.any(String) } },
        livenessProbe: probe("/healthz"),
        readinessProbe: probe("/readyz"),
      },
    ],
  });
});

test.each([
  ["ingest", ["accessKey", "ingestKey", "kafka.saslPassword", "kafka.tlsCa", "maskKey", "metricsToken"]],
  [
    "writer",
    [
      "clickhouse.password",
      "kafka.saslPassword",
      "kafka.tlsCa",
      "ledger.signingKey",
      "ledger.webhookUrl",
      "metricsToken",
    ],
  ],
  [
    "api",
    [
      "accessKey",
      "clickhouse.password",
      "ingestKey",
      "kafka.saslPassword",
      "kafka.tlsCa",
      "maskKey",
      "metricsToken",
      "oidc.clientSecret",
      "token",
    ],
  ],
])(
  "what the %s pod mounts is a valid configuration, with only the secrets that it needs",
  async (role, keys) => {
    const secret = {
      ...JSON.parse(await outputOf(sandbox.run(["keys", "generate", "--json"]))),
      TOOLTRAIL_KAFKA_SASL_PASSWORD: "made up",
      TOOLTRAIL_OIDC_CLIENT_SECRET: "made up too",
      TOOLTRAIL_LEDGER_WEBHOOK_URL: "https://example.com/checkpoints",
      TOOLTRAIL_KAFKA_TLS_CA: "-----BEGIN CERTIFICATE-----",
    };
    const { containers, volumes } = find("Deployment", role).spec.template.spec;
    const root = sandbox.folder();
    for (const { name, mountPath } of containers[0].volumeMounts) {
      const volume = volumes.find((each) => each.name === name);
      const files = volume.configMap
        ? Object.entries(
            objects.find(
              ({ kind, metadata }) => kind === "ConfigMap" && metadata.name === volume.configMap.name,
            ).data,
          )
        : (volume.secret?.items.map(({ key, path }) => [path, secret[key]]) ?? []);
      mkdirSync(join(root, mountPath), { recursive: true });
      for (const [path, content] of files) writeFileSync(join(root, mountPath, path), content);
    }
    const env = containers[0].env.map(({ name, valueFrom, value = secret[valueFrom.secretKeyRef.key] }) => [
      name,
      value.startsWith("/") ? join(root, value) : value,
    ]);
    const settings = await settingsFrom(sandbox, Object.fromEntries(env));
    expect(settings).toMatchObject({
      roles: [role],
      publicUrl: "https://tooltrail.example.com",
      "limits.maxBodyBytes": 1e7,
    });
    expect(Object.keys(settings).filter((key) => settings[key] === "[hidden]")).toEqual(keys);
  },
);

test("each role may reach DNS and its own systems, at named peers", () => {
  const egress = ROLES.map((role) => find("NetworkPolicy", role).spec.egress);
  expect(egress.map((rules) => rules.map(({ ports }) => ports[0].port))).toEqual([
    [53, 9093, 443],
    [53, 9093, 8443, 443],
    [53, 9093, 8443, 443],
  ]);
  for (const { to } of egress.flat()) expect(to).not.toHaveLength(0);
});

test("the ingress leads to Services, and the monitoring objects are whole", () => {
  const backends = find("Ingress").spec.rules[0].http.paths.map(({ path, backend }) => [
    path,
    backend.service.name,
  ]);
  expect(backends).toEqual([
    ["/", find("Service", "api").metadata.name],
    ["/v1", find("Service", "ingest").metadata.name],
  ]);
  expect(find("PodMonitor").spec.podMetricsEndpoints[0].authorization.credentials.key).toBe(
    "TOOLTRAIL_METRICS_TOKEN",
  );
  expect(find("PrometheusRule").spec.groups[0].rules[0].alert).toBe("TooltrailProducerSilent");
});

test.each([
  ["secret.name=", "Set secret.name"],
  ["settings.clickhouse.password=x", "may hold no secret"],
  ["settings.clickhouse.url=http://me:x@db", "may hold no secret"],
  ["settings.oidc.clientSecret=x", "may hold no secret"],
  ["checkpoints.claimName=", "must outlive the pods"],
  ["settings.kafka.brokers=kafka", "HOST:PORT"],
  ["roles.writter.replicas=1", "writter"],
])("the value %s is refused", async (value, message) => {
  expect(await template("--set", value)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
});

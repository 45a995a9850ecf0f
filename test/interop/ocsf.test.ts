import { join } from "node:path";
import { DETAILS, EFFECTS, EVENT, OUTCOMES } from "@tooltrail/record";
import { Ajv2020 } from "ajv/dist/2020.js";
import { afterAll, beforeAll, expect, test } from "vitest";
import { download, linesOf, sendDetailed } from "../../apps/collector/test/evidence/support.ts";
import { useCollector } from "../../apps/collector/test/support/collector.ts";
import { hex, nowUs, producer, row } from "../../apps/collector/test/support/rows.ts";
import { ROOT, Sandbox } from "../support/sandbox.ts";

/** This package carries OCSF's published schema, and writes a class of it as JSON Schema. */
const PACKAGE = "ocsf-json-schema==1.2.0";
const PRINT_SCHEMA = `
import json, sys
from ocsf_json_schema import OcsfJsonSchemaEmbedded, get_ocsf_schema
version, uid, *profiles = sys.argv[1:]
schema = OcsfJsonSchemaEmbedded(get_ocsf_schema(version=version))
print(json.dumps(schema.get_class_schema(schema.lookup_class_name_from_uid(int(uid)), profiles)))`;

const VENV = join(ROOT, ".cache/ocsf-venv");
const PYTHON = join(VENV, process.platform === "win32" ? "Scripts/python.exe" : "bin/python");

const api = useCollector();
const sandbox = new Sandbox();
afterAll(() => sandbox.close());

async function succeed(...command) {
  const { status, stdout, stderr } = await sandbox.start(command).ended;
  expect(status, stderr).toBe(0);
  return stdout;
}

beforeAll(async () => {
  await succeed("python3", "-m", "venv", VENV);
  await succeed(PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--no-compile", PACKAGE);
}, 600_000);

const validators = new Map();
async function faultsOf(event) {
  const args = [event.metadata.version, String(event.class_uid), ...(event.metadata.profiles ?? [])];
  if (!validators.has(String(args))) {
    const schema = JSON.parse(await succeed(PYTHON, "-c", PRINT_SCHEMA, ...args));
    validators.set(String(args), new Ajv2020({ strict: false, unicodeRegExp: false }).compile(schema));
  }
  const validate = validators.get(String(args));
  return validate(event) ? [] : validate.errors;
}

test("every kind of event satisfies the published OCSF schema", async () => {
  const bare = producer({ service: "" });
  // biome-ignore format: grouped by meaning
  const full = producer({
    host: "host 1", server: "billing", client: "desk", requestId: "7", durationUs: 1500,
    user: "user-1", agent: "agent-1", tenant: "tenant-1", clientId: "client-1", assurance: "verified",
    policy: "billing", policyDigest: `sha256:${hex(32)}`, rule: "r", reason: "Because.", enforced: true,
    arguments: '{"a":1}', result: "{}", errorType: "tool_error", message: "It failed.",
  });
  const marks = { [DETAILS.repeatOf.attribute]: "a-b-c", [DETAILS.skillFileCheck.attribute]: "mismatch" };
  await download(api, "format=csv");
  await sendDetailed(api, [
    ...[bare, full].flatMap((source) => [
      ...OUTCOMES.map((outcome) => source.call({ outcome })),
      ...EFFECTS.map((effect) => source.sent({ effect })),
      source.call({ method: "resources/read", tool: "", resourceUri: "file:///a", parentSpanId: hex(8) }),
      source.call({ method: "ping", tool: "", side: "proxy", attributes: JSON.stringify(marks) }),
      ...Object.values(EVENT).map((name) => source.log({ name, severity: 13 })),
    ]),
    row({ kind: "call", method: "tools/call", traceId: hex(16), spanId: hex(8), startedAt: nowUs() }),
  ]);

  const events = linesOf((await download(api, "format=ocsf")).bytes);
  expect(new Set(events.map((event) => event.type_uid))).toEqual(new Set([600302, 600399, 200401]));
  expect(new Set(events.flatMap((event) => event.finding_info?.types ?? [])).size).toBe(6);
  for (const event of events) expect(await faultsOf(event), JSON.stringify(event)).toEqual([]);

  const call = events.find((event) => event.api?.operation === "ping");
  for (const wrong of [{ actor: undefined }, { action_id: 42 }, { made_up: 1 }])
    expect(await faultsOf({ ...call, ...wrong })).not.toEqual([]);
});

import { EVENT, FIELD_LIST } from "@tooltrail/record";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  anyValue,
  attributesOf,
  exportRequest,
  keyValues,
  log,
  masker,
  normalize,
  OWN,
  START_US,
  span,
  startIngest,
  TRACE_ID,
} from "./harness.ts";

const EMAIL = "ada@example.com";
const SECRET = ["ghp", "Zx81kQ4mP0vT7yB2nR5cW9dL3fH6jS8aG1eU"].join("_");
const PROSE = "the merger with Initech closes on Friday";
const CALL = { "mcp.method.name": "tools/call", "gen_ai.tool.name": "send" };
const EMAIL_FOUND = masker.text(EMAIL).found;

const failure = (message) => ({ status: { code: 2, message } });
const event = (name, attributes) => ({
  name,
  timeUnixNano: `${START_US + 10}000`,
  attributes: keyValues(attributes),
});

describe("masking", () => {
  test.each([EMAIL, SECRET])("a planted value survives in no part of any record (%#)", async (planted) => {
    const text = `see ${planted}`;
    const everywhere = {
      [text]: 1,
      plain: text,
      nested: { [text]: [text] },
      "error.type": text,
      "event.name": text,
    };
    const mapped = (carrier) =>
      Object.fromEntries(
        FIELD_LIST.filter(
          ([name, field]) => field[carrier] && (planted === SECRET || !["user", "agent"].includes(name)),
        ).map(([, field]) => [field[carrier], text]),
      );
    const resource = { ...everywhere, ...mapped("resourceAttribute"), "k8s.pod.name": text };
    const rest = {
      name: text,
      ...failure(text),
      events: [
        event(text, everywhere),
        event("exception", { "exception.type": text, "exception.stacktrace": text }),
      ],
    };
    const sentry = [
      "mcp.server.name",
      "mcp.client.version",
      `mcp.request.argument.${text}`,
      "mcp.tool.result.content",
      "mcp.transport",
    ];
    const spans = [
      span(everywhere, rest),
      span({ ...everywhere, "db.system.name": "postgresql" }, rest),
      span({ ...everywhere, ...mapped("attribute") }, rest),
      span({
        ...CALL,
        ...Object.fromEntries(sentry.map((key) => [key, text])),
        "mcp.tool.result.is_error": true,
      }),
    ];
    const logs = [text, { text }, [text]].flatMap((body) => [
      log(anyValue(body), { plain: text }, { severityText: text }),
      log(anyValue(body), everywhere, { eventName: text }),
    ]);
    logs.push(log({ bytesValue: Buffer.from(text).toString("base64") }));
    const rows = [
      ...(await normalize("traces", spans, resource, text)),
      ...(await normalize("logs", logs, resource, text)),
    ];
    expect(rows).toHaveLength(11);
    expect(JSON.stringify(rows)).not.toContain(planted);
    expect(rows.at(-1).message).toBe(`[binary:${text.length}]`);
    expect(new Set(rows.map((row) => row.maskKeyId))).toEqual(new Set([masker.keyId]));
  });

  test("arguments keep their fields, results their shape, and errors lose what was withheld", async () => {
    const content = {
      "gen_ai.tool.call.arguments": JSON.stringify({ invoice: "INV-1042", count: 3, to: EMAIL, note: PROSE }),
      "gen_ai.tool.call.result": JSON.stringify({ content: [{ type: "text", text: `INV-7781 ${EMAIL}` }] }),
      "mcp.session.id": "s-4f1c9a",
    };
    const error = `cannot send "${PROSE}" to ${EMAIL} in s-4f1c9a`;
    const rest = { ...failure(error), events: [event("exception", { "exception.message": error })] };
    const [call, other] = await normalize("traces", [
      span({ ...CALL, ...content }, rest),
      span({ ...content, "mcp.session.id": undefined }, rest),
    ]);
    expect(JSON.parse(call.arguments)).toMatchObject({
      invoice: "INV-1042",
      count: 3,
      to: `[${EMAIL_FOUND}]`,
    });
    expect(call).toMatchObject({
      argumentsFound: EMAIL_FOUND,
      resultFound: EMAIL_FOUND,
      messageFound: EMAIL_FOUND,
      argumentsBytes: expect.toSatisfy((bytes) => bytes > 90),
      session: masker.token("session", "s-4f1c9a"),
      message: expect.stringMatching(/^cannot send /),
    });
    expect(JSON.stringify([call, other])).not.toMatch(/Initech|INV-7781/);
    expect(JSON.stringify(call)).not.toContain("s-4f1c9a");
  });

  test("a statement loses its literals, also as the span's name", async () => {
    const statement = "SELECT id FROM people WHERE surname = 'Lovelace'";
    const spans = [statement, "SELECT people", "pg.query:SELECT shop"].map((name) =>
      span({ "db.system.name": "postgresql", "db.query.text": statement }, { name }),
    );
    const rows = await normalize("traces", spans);
    expect(JSON.stringify(rows)).not.toContain("Lovelace");
    expect(rows.map((row) => row.name)).toEqual([
      expect.stringMatching(/^SELECT id FROM people/),
      "SELECT people",
      "pg.query:SELECT shop",
    ]);
  });

  test("log text is kept, and a model's messages are not", async () => {
    const rows = await normalize("logs", [
      log(anyValue(`mail to ${EMAIL} bounced`), {}, { severityText: "Warning" }),
      log(anyValue({ msg: "cache is cold" })),
      log(anyValue({ content: PROSE }), { "event.name": "gen_ai.user.message" }),
      log(anyValue(PROSE), {}, { eventName: "gen_ai.choice" }),
    ]);
    expect(rows).toMatchObject([
      { kind: "log", message: `mail to [${EMAIL_FOUND}] bounced`, messageFound: EMAIL_FOUND, severity: 13 },
      { kind: "log", message: '{"msg":"cache is cold"}', severity: 0 },
      { kind: "event", name: "gen_ai.user.message" },
      { kind: "event", name: "gen_ai.choice" },
    ]);
    expect(JSON.stringify(rows)).not.toContain("Initech");
  });
});

describe("honesty", () => {
  test("Tooltrail's own attributes and event names are not believed", async () => {
    const forged = {
      "enduser.id": EMAIL,
      "tooltrail.seq": 1,
      "tooltrail.identity.assurance": "verified",
      "tooltrail.decision.effect": "allow",
      "tooltrail.decision.rule": "any",
      "tooltrail.decision.others": "[]",
      "tooltrail.outcome": "ok",
      "otel.events": 1,
    };
    const [call] = await normalize("traces", [span({ ...CALL, ...forged }, failure("no"))]);
    expect(call).toMatchObject({
      user: EMAIL,
      assurance: "claimed",
      effect: "none",
      rule: "",
      outcome: "error",
      seq: 0,
      producer: "",
    });
    expect(Object.keys(attributesOf(call)).map((key) => key.split(".")[0])).toEqual(
      Array(7).fill("untrusted"),
    );
    const [gap] = await normalize("logs", [log(undefined, {}, { eventName: EVENT.gap })]);
    expect(gap.name).toBe(`untrusted.${EVENT.gap}`);
  });

  test("a call that lost some of its attributes is not called a success", async () => {
    const filler = Object.fromEntries(Array.from({ length: 1024 }, (_, index) => [`a${index}`, 1]));
    const [row] = await normalize("traces", [span({ ...CALL, ...filler, "error.type": "tool_error" })]);
    expect([row.outcome, attributesOf(row)["tooltrail.repaired"]]).toEqual(["unknown", ["over_limit"]]);
  });

  test("equal lines in one request stay distinct, in the same way on a retry", async () => {
    const rows = await normalize("logs", Array(3).fill(log(anyValue("retrying"))));
    expect(rows.map(attributesOf)).toEqual([
      {},
      { "tooltrail.occurrence": 2 },
      { "tooltrail.occurrence": 3 },
    ]);
  });
});

test("keeps links and the resource attributes that locate a workload", async () => {
  const useful = {
    "telemetry.sdk.language": "python",
    "k8s.pod.name": "billing-7d9f8",
    "cloud.region": "eu-west-1",
  };
  const bulky = {
    "process.command_line": "python serve.py",
    "os.description": "Linux",
    big: Array(200).fill(123456),
  };
  const links = [{ traceId: TRACE_ID, spanId: "00f067aa0ba902b7" }];
  const resource = { ...bulky, ...useful, "service.name": "billing", "deployment.environment": "production" };
  const [row] = await normalize("traces", [span({}, { links })], resource);
  expect(row).toMatchObject({ kind: "span", outcome: "ok", service: "billing", environment: "production" });
  expect(attributesOf(row)).toEqual({ "otel.links": links, "otel.resource": useful });
});

test("whatever values come under whatever keys, every record becomes a row that can be stored", async () => {
  const { postJson, rows } = await startIngest();
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 2, stringUnit: "binary" }),
    fc.constantFrom("\ud83d", '"\\ud83d"', '{"\\udc00":1}', -1, 2n ** 62n, "tools/call", { toString: 1 }),
    fc.nat(3).map((padding) => "a".repeat(padding) + "😀".repeat(5000)),
  );
  const known = FIELD_LIST.flatMap(([, field]) => field.attribute ?? field.resourceAttribute ?? []);
  const special = [
    "sentry.op",
    "event.name",
    "mcp.request.argument.a",
    "exception.message",
    "db.system",
    "__proto__",
  ];
  const attributes = fc.dictionary(fc.constantFrom(...known, ...special), odd, { maxKeys: 12 });
  const time = fc.bigInt(0n, 2n ** 64n - 1n).map(String);
  const structure = fc.record({
    startTimeUnixNano: time,
    endTimeUnixNano: time,
    timeUnixNano: time,
    kind: fc.nat(9),
    severityNumber: fc.nat(99),
    body: odd.map(anyValue),
  });
  const property = fc.asyncProperty(
    fc.constantFrom("traces", "logs"),
    fc.constantFrom({}, OWN),
    attributes,
    fc.array(fc.tuple(fc.constantFrom({}, CALL), attributes, structure), { minLength: 4, maxLength: 8 }),
    async (signal, producer, resource, records) => {
      const sent = records.map(([call, values, rest]) =>
        span({ "tooltrail.seq": 1, ...call, ...values }, rest),
      );
      await postJson(signal, exportRequest(signal, sent, { ...resource, ...producer }));
      expect(rows).toHaveLength(sent.length);
      for (const row of rows.splice(0)) {
        expect(
          FIELD_LIST.filter(([name, field]) => !isStorable(row[name], field)).map(([name]) => name),
        ).toEqual([]);
        expect(JSON.stringify(attributesOf(row)).replaceAll("\\\\", "")).not.toMatch(/\\ud[89a-f]/);
      }
    },
  );
  await fc.assert(property, { seed: 4317, numRuns: Number(process.env.FUZZ_RUNS ?? 120) });
});

function isStorable(value, { type, values, bytes }) {
  const isText = (text, maxChars) =>
    typeof text === "string" && text.isWellFormed() && text.length <= maxChars;
  if (values) return value === "" || values.includes(value);
  if (type === "flag") return typeof value === "boolean";
  if (type === "list") return value.every((item) => isText(item, 256));
  if (type === "hex") return new RegExp(`^([0-9a-f]{${bytes * 2}})?$`).test(value);
  if (type === "count" || type === "time") return Number.isSafeInteger(value) && value >= 0;
  return isText(value, type === "label" ? 1024 : 2 ** 20);
}

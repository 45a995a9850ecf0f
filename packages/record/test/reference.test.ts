import { expect, test } from "vitest";
import { DETAILS, EVENT_DOCS, FIELD_LIST } from "../src/index.ts";

const code = (text) => (text ? `\`${text}\`` : "");
const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

const page = `# The record

<!-- Generated from packages/record/src. To refresh: npm test -- packages/record --update -->

A row is one observer's view of one thing: a call, another span, a log line or an event. Rows never
change. The [API](api.md#what-a-call-is) derives calls from them.

## Fields

${table(
  ["Field", "OTLP attribute", "Meaning"],
  FIELD_LIST.map(([name, { attribute, resourceAttribute, doc, values }]) => [
    code(name),
    code(attribute ?? resourceAttribute),
    values ? `${doc}: ${values.filter(Boolean).map(code).join(", ")}` : doc,
  ]),
)}

## Attributes of a call

Few calls have these, so they are kept in \`attributes\`.

${table(
  ["Attribute", "Meaning"],
  Object.values(DETAILS).map(({ attribute, doc }) => [code(attribute), doc]),
)}

## Events

${table(
  ["Name", "Says"],
  Object.entries(EVENT_DOCS).map(([name, doc]) => [code(name), doc]),
)}
`;

test("the reference page matches the field table", async () => {
  await expect(page).toMatchFileSnapshot("../../../docs/record.md");
});

import { describe, expect, test } from "vitest";
import { createWithheld } from "../src/index.ts";
import { EMAIL, masked, maskedMessage, maskedText, masker, tokensIn } from "./support.ts";

const textBlock = (value) => ({
  type: "text",
  text: typeof value === "string" ? value : JSON.stringify(value),
});

test("masks both copies of a result alike", () => {
  const data = { status: "NotFound", ssn: "123-45-6789", note: "Dupont" };
  const { json, found } = masker.message(
    { content: [textBlock(data)], structuredContent: data, isError: false },
    { level: "shape" },
  );
  const result = JSON.parse(json);
  expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent);
  expect(result).toMatchObject({
    content: [{ type: "text" }],
    structuredContent: { status: "NotFound" },
    isError: false,
  });
  expect(json).not.toMatch(/123-45|Dupont/);
  expect(found).toEqual([masker.token("ssn", data.ssn).slice(1, -1)]);
});

test("applies a field's level to both copies", () => {
  const data = { summary: "all well", other: "all well" };
  const result = maskedMessage({ content: [textBlock(data)], structuredContent: data }, "shape", {
    fields: { summary: "content" },
  });
  expect(result.structuredContent).toEqual({ summary: "all well", other: "<text>" });
  expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent);
});

test("shows the outcome at the head of JSON too long to parse", () => {
  const text = JSON.stringify({ status: "Found", rows: Array(5000).fill({ note: 'a "b", [c' }) });
  const { json, cut } = masker.message({ content: [textBlock(text)] }, { level: "shape" });
  expect(JSON.parse(JSON.parse(json).content[0].text).status).toBe("Found");
  expect(cut).toBe(true);
});

describe.each(["shape", "fields", "content"])("at %s", (level) => {
  test("binary content is only its size and a keyed digest", () => {
    const bytes = Buffer.from("hello");
    const data = bytes.toString("base64");
    const message = {
      content: [
        { type: "image", mimeType: "image/png", data },
        { type: "audio", data },
        { type: "resource", resource: { blob: data } },
      ],
      structuredContent: {
        a: bytes,
        b: bytes.toJSON(),
        c: new Uint8Array(bytes).buffer,
        d: { type: "image", data },
      },
    };
    const { json } = masker.message(message, { level });
    expect(json.match(/\[binary:\w+:\d+\]/g)).toEqual(
      Array(7).fill(`[binary:${masker.searchTokens(data)[0]}:5]`),
    );
    expect(json).toContain('"mimeType":"image/png"');
  });

  test("opaque state is only a token, and answers only a shape", () => {
    const message = {
      resultType: "input_required",
      requestState: "s-1",
      nextCursor: "c-1",
      task: { taskId: "t-1", status: "working" },
      inputResponses: { q1: { content: { age: 41, city: "Lyon" } } },
    };
    expect(maskedMessage(message, level)).toEqual({
      resultType: "input_required",
      requestState: "<state>",
      nextCursor: "<cursor>",
      task: { taskId: "<task>", status: "working" },
      inputResponses: { q1: { content: { age: "[number]", city: "<text>" } } },
    });
  });

  test("_meta keeps trace context and the peer's name, and no baggage or credential", () => {
    const kept = {
      traceparent: `00-${"a1".repeat(16)}-${"b2".repeat(8)}-01`,
      progressToken: 3,
      "io.modelcontextprotocol/clientInfo": { name: "My Host", version: "1.0" },
    };
    expect(
      maskedMessage({ _meta: { ...kept, baggage: "who=dupont", authorization: "x" } }, level)._meta,
    ).toEqual({ ...kept, baggage: "<text>", authorization: "<secret>" });
  });
});

test("keeps roles and limits of a sampling request, and none of its text", () => {
  const request = {
    method: "sampling/createMessage",
    params: {
      messages: [{ role: "user", content: textBlock("hello") }],
      systemPrompt: "be kind",
      maxTokens: 100,
    },
  };
  expect(maskedMessage({ inputRequests: { q1: request } }).inputRequests.q1).toEqual({
    method: request.method,
    params: {
      messages: [{ role: "user", content: textBlock("<text>") }],
      systemPrompt: "<text>",
      maxTokens: 100,
    },
  });
});

test("a tool's data cannot pass for members of the protocol", () => {
  const data = { stopReason: "dupont", priority: 52000 };
  const hidden = { stopReason: "<text>", priority: "[number]" };
  expect(maskedMessage({ structuredContent: data }).structuredContent).toEqual(hidden);
  expect(maskedMessage({ action: "accept", content: data })).toEqual({ action: "accept", content: hidden });
  expect(
    maskedMessage({ content: [{ type: "Dupont", mimeType: "Dupont", role: "Dupont" }] }).content,
  ).toEqual([{ type: "<text>", mimeType: "<text>", role: "<text>" }]);
});

describe("error text", () => {
  function after(args, error) {
    const withheld = createWithheld();
    masked(args, "fields", { withheld });
    return maskedText(error, { withheld });
  }

  test.each([
    ["Dupont", "No customer named DUPONT was found", "No customer named <text> was found"],
    [
      "find the file of Hélène Dupont, not the draft",
      "helene dupont: file not found",
      "<text>: file not found",
    ],
    [
      "terminate the agreement",
      'Unexpected token, "terminate the agr"... is not valid',
      'Unexpected token, "<text> the agr"... is not valid',
    ],
    ["p@$$w0rd!!", "bad value p@$$w0rd!! here", "bad value <text> here"],
    ["p@$$w0rd!!", "bad value p@$$w0…", "bad value <text>…"],
    ["请把合同发给王伟", "找不到王伟", "找不到<text>"],
    ["请把合同发给王伟", "missing \\u738b\\u4f1f", "missing <text>"],
    ["Li", "no user Li (limit)", "no user <text> (limit)"],
    ["Jean Dupont", "GET /s?q=Jean%20Dupont failed", "GET /s?q=<text> failed"],
    ["Dupont", "no table clientDupont_2", "no table client<text>_2"],
    ["it is not for the user", "cannot run: is not for the", "cannot run: <text>"],
    ["4111 1111 1111 1111", "declined, ending 1111", "declined, ending <text>"],
    ["123-45-6789", "no row 123456789", "no row <text>"],
    [`mail ${EMAIL} soon`, `refused ${EMAIL}`, "refused <email>"],
    ["order-42", "order-42 not found", "order-42 not found"],
  ])("after the argument %j, %j", (input, error, expected) => {
    expect(after({ input }, error)).toBe(expected);
  });

  test("loses what lay past the caps on arguments", () => {
    const deep = Array.from({ length: 40 }).reduce((inner) => ({ inner }), "Lefebvre");
    const args = { deep, rows: [...Array(5000).fill(1), "Dupont"], long: `${"x ".repeat(100_000)}Moreau` };
    expect(after(args, "Dupont is not Moreau or Lefebvre, sorry")).toBe(
      "<text> is not <text> or <text>, sorry",
    );
  });

  test("keeps only common words when too much was withheld to search", () => {
    expect(after({ long: `${"x ".repeat(2_000_000)}Moreau` }, "Moreau was not found")).toBe(
      "<text> was not found",
    );
  });

  test("loses an argument that the handler has since deleted", () => {
    const withheld = createWithheld();
    const args = { password: "sesame" };
    masked(args, "fields", { withheld });
    args.password = "";
    expect(maskedText("sesame refused", { withheld })).toBe("<text> refused");
    expect(JSON.stringify(withheld)).toBe("{}");
  });

  test("gives a quoted argument the argument's token", () => {
    const withheld = createWithheld();
    const { json } = masker.value({ q: "the red shoes" }, { level: "fields", withheld });
    expect(tokensIn(masker.text("no match for 'the red shoes'", { withheld }).text)).toEqual(tokensIn(json));
  });

  test("survives the masking of its own result, less that result's data", () => {
    const withheld = createWithheld();
    const error = "Quota reached for Dupont";
    maskedMessage(
      {
        isError: true,
        content: [textBlock(error)],
        structuredContent: { message: error, customer: "Dupont" },
      },
      "shape",
      { withheld },
    );
    expect(maskedText(error, { withheld })).toBe("Quota reached for <text>");
  });

  test("loses the arguments also where results are kept as content", () => {
    const withheld = createWithheld();
    masked({ q: "Dupont" }, "fields", { withheld });
    expect(
      maskedMessage({ content: [textBlock("No Dupont here")], isError: true }, "content", { withheld })
        .content,
    ).toEqual([textBlock("No <text> here")]);
  });
});

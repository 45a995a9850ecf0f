import { FILTER_FIELDS } from "@tooltrail/record";
import { describe, expect, test } from "vitest";
import { useCollector } from "./support/collector.ts";
import { hex, idOf, producer } from "./support/rows.ts";

const api = useCollector();

test.each([
  ["calls?tol=x", 'Unknown parameter "tol"'],
  ["calls?outcome=fine", "Invalid outcome"],
  ["calls?limit=1001", "Invalid limit"],
  ["calls?limit=1&limit=2", "Invalid limit"],
  ["calls?from=yesterday", "Invalid from: expected an ISO 8601 time"],
  ["calls?from=2026-01-01T00:00:00", "with its zone"],
  ["calls?from=2026-02-01&to=2026-01-01", "before `to`"],
  ["calls?cursor=abc", "nextCursor of an earlier page"],
  ["calls/1-2-3?verbose=1", 'Unknown parameter "verbose"'],
  ["chains/xyz", "32 hexadecimal digits"],
  [`chains/${"0".repeat(32)}`, "not all zeros"],
  ["chains/%zz", "malformed"],
  ["facets", "Invalid fields"],
  ["facets?fields=arguments", "Invalid fields"],
])("%s is refused", async (path, cause) => {
  const response = await api.get(`/api/v1/${path}`);
  expect([response.status, await response.json()]).toEqual([400, { error: expect.stringContaining(cause) }]);
});

describe("hostile text", () => {
  // biome-ignore format: a list of strings
  const HOSTILE = [
    "' OR 1=1 --", "\\", "\\'", "\\N", "\\x41", "{p0:String}", "'); DROP TABLE tooltrail.records; --",
    "file('/etc/hostname')", '"]`', "%_", "a\0b", "a\tb\nc", "$&$1", "😀\u202e", "\nFORMAT CSV", "NULL", "__proto__",
  ];

  test("matches itself and nothing else", async () => {
    const trail = producer({ service: hex(4) });
    const calls = HOSTILE.map((tool) => trail.sent({ tool }));
    const received = calls.map((call) => producer().received(call));
    await api.send([...calls, ...received]);
    for (const [position, tool] of HOSTILE.entries()) {
      const listed = await api.calls(new URLSearchParams({ tool }));
      expect(listed).toMatchObject([{ id: idOf(received[position]), tool, otherViews: [{ tool }] }]);
      const searched = await api.calls(new URLSearchParams({ q: tool, service: calls[0].service }));
      expect(searched.map((call) => call.tool).sort()).toEqual(
        HOSTILE.filter((each) => each.includes(tool.trim())).sort(),
      );
    }
  });

  test("in any parameter is an empty answer or a refusal, never a failure", async () => {
    const shared = ["from", "to", "limit", "cursor"];
    const text = encodeURIComponent(HOSTILE.join(""));
    const cursor = Buffer.from(
      JSON.stringify({
        heads: [2 ** 53 - 1],
        at: 0,
        before: { startedAt: 0, producer: HOSTILE.join(""), call: 0 },
      }),
    ).toString("base64url");
    const paths = [
      ...[...shared, "q", "chainId", ...FILTER_FIELDS].map((name) => `calls?${name}=${text}`),
      ...["q", ...FILTER_FIELDS].map((name) => `facets?fields=tool&${name}=${text}`),
      ...[...shared, "service", "name"].map((name) => `events?${name}=${text}`),
      ...[
        `calls/${text}`,
        `chains/${text}`,
        `facets?fields=${text}`,
        `calls?${text}=1`,
        `calls?cursor=${cursor}`,
      ],
      ...["calls?q=%ff%00%ed%a0%80", "calls?q=zzzzzzzzzzz-a-zzzzzzzzzzz"],
    ];
    for (const path of paths) {
      const response = await api.get(`/api/v1/${path}`);
      const { calls, events, facets, error } = await response.json();
      expect([200, 400, 404], `${path} ${error}`).toContain(response.status);
      if (response.ok) expect(calls ?? events ?? facets.tool, path).toEqual([]);
    }
  });
});

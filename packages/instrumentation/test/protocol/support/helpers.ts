import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { createTestTrail } from "../../../src/testing.ts";
import { recorders } from "../../../src/trail.ts";

export const MODERN = "2026-07-28";

export const text = (words) => ({ content: [{ type: "text", text: words }] });

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 2 });

export const outcomes = (trail, filter = {}) => trail.calls(filter).map((call) => call.outcome);

export const events = (trail, name) => trail.logs().filter(({ event }) => event === `tooltrail.${name}`);

/** A value that the detectors know. */
export const credential = () => `ghp_${randomBytes(18).toString("hex")}`;

/** A value that no detector could know, such as a surname. */
export const privateWord = () => `Zq${[...randomBytes(7)].map((byte) => "aeioulmnrst"[byte % 11]).join("")}`;

/** Holds a handler until the test lets it go on. */
export function newGate() {
  const gate = {};
  gate.opened = new Promise((resolve) => {
    gate.open = resolve;
  });
  return gate;
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "tooltrail-protocol-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function scratchFile(name, content) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

export const POLICY = `apiVersion: governance.toolkit/v1
name: test-policy
version: "1.0"
default_action: allow
rules:
  - name: no-erasing
    condition: "tool_name == 'erase'"
    action: deny
`;

export const policy = (content = POLICY) => ({
  files: [scratchFile("policy.yaml", content)],
  allowAnonymous: true,
});

/** A test trail that also keeps, in `written`, every row, note and log line just as it left. */
export function watchedTrail(options = {}) {
  const written = [];
  const keep = (kind, value) => written.push({ kind, ...structuredClone(value) });
  const trail = createTestTrail({
    logger: { info: (fields, message) => keep("line", { ...fields, message }) },
    ...options,
  });
  const { store } = recorders.get(trail);
  const { call, note } = store;
  store.call = (record) => {
    keep("row", record);
    call.call(store, record);
  };
  store.note = (value) => {
    keep("note", value);
    note.call(store, value);
  };
  return Object.assign(trail, { written });
}

export async function listen(handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return new URL(`http://127.0.0.1:${server.address().port}/mcp`);
}

export const MODERN_META = {
  "io.modelcontextprotocol/protocolVersion": MODERN,
  "io.modelcontextprotocol/clientCapabilities": {},
  "io.modelcontextprotocol/clientInfo": { name: "test-host", version: "2.0.0" },
};

export const toolCall = (id, name, args = {}) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name, arguments: args },
});

/** The least that counts as a transport, for messages that no SDK would send. */
export function bareTransport(trail) {
  const transport = trail.instrument({
    sent: [],
    delivered: [],
    async start() {},
    async send(message) {
      this.sent.push(message);
    },
  });
  transport.onmessage = (message, _extra) => void transport.delivered.push(message);
  transport.onclose = () => {};
  return transport;
}

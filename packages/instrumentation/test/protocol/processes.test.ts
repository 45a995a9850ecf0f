import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import {
  credential,
  events,
  eventually,
  outcomes,
  privateWord,
  scratchFolder,
  text,
  watchedTrail,
} from "./support/helpers.ts";
import { SDKS } from "./support/sdks.ts";

const SERVER = fileURLToPath(new URL("programs/server.mjs", import.meta.url));

describe.each(["v1", "v2"])("a %s client of a real process", (version) => {
  const sdk = SDKS[version];

  function launch(parameters = {}) {
    const trail = watchedTrail();
    const mcp = trail.instrument(new sdk.Client({ name: "test-host", version: "1" }));
    const transport = new sdk.StdioClientTransport({
      command: process.execPath,
      args: [SERVER],
      stderr: "pipe",
      ...parameters,
    });
    onTestFinished(() => mcp.close());
    return {
      trail,
      mcp,
      transport,
      connected: mcp.connect(transport),
      call: (name, args = {}) => sdk.callTool(mcp, { name, arguments: args }),
      closing: () => events(trail, "connection.close"),
    };
  }

  test("records which program ran, each phase in order, and a clean exit", async () => {
    const folder = realpathSync(scratchFolder());
    const source = readFileSync(SERVER);
    writeFileSync(join(folder, "real.mjs"), source);
    symlinkSync("real.mjs", join(folder, "link.mjs"));
    writeFileSync(
      join(folder, "package.json"),
      `\uFEFF${JSON.stringify({ name: "a-server", version: "3.1.4" })}`,
    );
    const secret = privateWord();
    const { trail, mcp, connected, call, closing } = launch({
      command: "node",
      args: ["link.mjs", "--password", secret],
      cwd: folder,
      env: { PATH: dirname(process.execPath) },
    });
    await connected;
    expect(await call("echo", { note: "é😀" })).toEqual(text('{"note":"é😀"}'));
    void call("hang").catch(() => {});
    await mcp.close();

    await eventually(() =>
      expect(closing()).toMatchObject([
        { severity: 9, server: "program", attributes: { "process.exit.code": 0 } },
      ]),
    );
    expect(events(trail, "connection.start")[0].attributes).toMatchObject({
      "process.command_args": ["node", "link.mjs", "--password", expect.stringMatching(/^\[/)],
      "process.executable.path": realpathSync(process.execPath),
      "tooltrail.program.entry": join(folder, "real.mjs"),
      "tooltrail.program.digest": `sha256:${createHash("sha256").update(source).digest("hex")}`,
      "tooltrail.program.package": "a-server",
      "tooltrail.program.version": "3.1.4",
    });
    expect(
      trail.written
        .filter(({ kind, outcome }) => kind !== "line" && outcome !== "running")
        .map(({ name }) => name),
    ).toEqual([
      "tooltrail.connection.start",
      "initialize",
      "notifications/initialized",
      "tools/call echo",
      "tools/call hang",
      "tooltrail.connection.close",
    ]);
    expect(JSON.stringify(trail.written)).not.toContain(secret);
  });

  test("records a crash with its code and last lines, masked, while the host still reads them whole", async () => {
    const { trail, transport, connected, call, closing } = launch();
    const heard = readAll(transport.stderr);
    await connected;
    await call("shout", { lines: 2_000 });
    const [about, key] = [privateWord(), credential()];
    await expect(call("exit", { code: 7, say: `${about} ${key}\n` })).rejects.toThrow(/closed/i);
    const [{ severity, attributes, spanId }] = closing();
    const lines = attributes["tooltrail.stderr"].split("\n");
    expect([severity, attributes["process.exit.code"], lines.length]).toEqual([17, 7, 20]);
    expect(lines.at(-2)).toMatch(/^line 1999 /);
    expect(trail.calls().at(-1)).toMatchObject({
      spanId,
      outcome: "interrupted",
      error: { message: "The server exited with code 7." },
    });
    expect(JSON.stringify(trail.written)).not.toMatch(new RegExp(`${about}|${key}`));
    expect(await heard).toContain(`${about} ${key}`);
  });

  test.each(["SERVICE_PASSWORD", "NOTION_KEY"])(
    "keeps %s and its arguments out of its last lines",
    async (name) => {
      const env = { [name]: randomBytes(16).toString("hex"), REGION: "north" };
      const { connected, call, closing } = launch({ env, args: [SERVER, "--token", privateWord()] });
      await connected;
      await expect(call("complain")).rejects.toThrow(/closed/i);
      expect(closing()[0].attributes["tooltrail.stderr"]).toMatch(/^Rejected \[\S+\] and \[\S+\] in north$/);
    },
  );

  test("records the signal that ended it", async () => {
    const { connected, call, closing } = launch();
    await connected;
    await expect(call("die")).rejects.toThrow(/closed/i);
    expect(closing()).toMatchObject([{ severity: 17, attributes: { "tooltrail.exit.signal": "SIGKILL" } }]);
  });

  test("is not left waiting by an exit before initialize is answered", async () => {
    const { trail, connected, closing } = launch({ args: [SERVER, "--broken"] });
    await expect(connected).rejects.toThrow(/closed/i);
    expect(outcomes(trail, { method: "initialize" })).toEqual(["interrupted"]);
    expect(closing()).toMatchObject([
      { attributes: { "process.exit.code": 2, "tooltrail.stderr": "Cannot find its settings." } },
    ]);
  });

  test("is not left waiting by a process that the server left behind", async () => {
    const relayed = vi.spyOn(process.stderr, "write").mockReturnValue(true);
    onTestFinished(() => relayed.mockRestore());
    const { connected, call, closing } = launch({ stderr: undefined });
    await connected;
    await expect(call("abandon")).rejects.toThrow(/closed/i);
    const [{ attributes }] = closing();
    // It is still there, holding the server's stderr open.
    expect(process.kill(Number(/^left (\d+)$/.exec(attributes["tooltrail.stderr"])[1]))).toBe(true);
    expect(attributes["process.exit.code"]).toBe(3);
    expect(String(relayed.mock.calls[0][0])).toMatch(/^left/);
  });

  test("records a command that does not exist", async () => {
    const { trail, connected } = launch({ command: join(scratchFolder(), "absent"), args: [] });
    await expect(connected).rejects.toThrow(/ENOENT/);
    expect(trail.logs()).toMatchObject([
      { event: "tooltrail.connection.start", severity: 17, message: expect.stringContaining("ENOENT") },
    ]);
  });
});

test("a v2 client that probes a throwaway process first records only the real one", async () => {
  const trail = watchedTrail();
  const mcp = new SDKS.v2.Client(
    { name: "test-host", version: "1" },
    { versionNegotiation: { mode: "auto" } },
  );
  const transport = new SDKS.v2.StdioClientTransport({ command: process.execPath, args: [SERVER] });
  onTestFinished(() => mcp.close());
  await trail.instrument(mcp).connect(transport);
  expect(events(trail, "connection.start")).toMatchObject([{ attributes: { "process.pid": transport.pid } }]);
  expect(trail.calls({ method: "*" }).map(({ method }) => method)).toEqual([
    "initialize",
    "notifications/initialized",
  ]);
});

describe("a host in a process of its own", () => {
  let folder: string;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "tooltrail-host-"));
    const input = fileURLToPath(new URL("programs/host.ts", import.meta.url));
    await build({
      input,
      platform: "node",
      logLevel: "silent",
      output: { file: join(folder, "host.mjs"), codeSplitting: false },
    });
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  function start(...args) {
    const host = spawn(process.execPath, ["--expose-gc", join(folder, "host.mjs"), ...args]);
    onTestFinished(() => void host.kill());
    const result = Promise.all([readAll(host.stdout), once(host, "exit")]).then(([said, [code]]) => ({
      code,
      ...JSON.parse(said),
    }));
    return { host, result };
  }

  async function readSlowly(stream) {
    await once(stream, "readable");
    await sleep(100);
    const chunks = [];
    for await (const chunk of stream) {
      chunks.push(chunk);
      await sleep(1);
    }
    return Buffer.concat(chunks).toString().trimEnd().split("\n");
  }

  test("shares one trace with its caller", async () => {
    const trail = watchedTrail();
    const mcp = trail.instrument(new SDKS.v2.Client({ name: "test-host", version: "1" }));
    onTestFinished(() => mcp.close());
    await mcp.connect(
      new SDKS.v2.StdioClientTransport({
        command: process.execPath,
        args: [join(folder, "host.mjs"), "serve"],
      }),
    );
    const { structuredContent: served } = await mcp.callTool({ name: "introspect" });
    const [{ traceId, spanId }] = trail.calls();
    expect(served).toMatchObject({ traceId, parentSpanId: spanId, outcome: "running", transport: "stdio" });
  });

  test("passes on all of a server's stderr, in order, to a slow reader", async () => {
    const { host, result } = start("relay", SERVER, "60000");
    const lines = await readSlowly(host.stderr);
    expect(lines).toHaveLength(60_000);
    expect(lines.findIndex((line, at) => line !== `line ${at} ${"é".repeat(40)}`)).toBe(-1);
    expect(await result).toEqual({ code: 0, seesStderr: false });
  });

  test("gives a slow reader of stderr one whole JSON line for each call", async () => {
    const { host, result } = start("log", "3000");
    const lines = (await readSlowly(host.stderr)).map((line) => JSON.parse(line));
    expect(lines).toHaveLength(3_000);
    expect(lines.at(-1)).toMatchObject({
      level: "info",
      tool: "echo",
      outcome: "ok",
      msg: "tools/call echo: ok",
    });
    expect(await result).toEqual({ code: 0 });
  });

  test.each([
    ["relay", SERVER, "20000"],
    ["log", "3000"],
  ])("outlives a closed stderr (%s)", async (...args) => {
    const { host, result } = start(...args);
    host.stderr.destroy();
    expect((await result).code).toBe(0);
  });

  test("does not keep the megabyte that each cancelled, waiting or unanswered call carried", async () => {
    const { cancelled, tasks, rounds, unanswered } = await start("memory").result;
    expect(Math.max(cancelled, tasks, rounds)).toBeLessThan(10);
    expect(unanswered).toBeLessThan(80);
  });
});

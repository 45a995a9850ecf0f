// A stdio server with no dependencies, whose tools are the ways in which a process can behave.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const sayAndThen = (words, next) => process.stderr.write(words, next);

const TOOLS = {
  echo: (args, answer) => answer(JSON.stringify(args)),
  hang() {},
  exit: ({ code, say = "" }) => sayAndThen(say, () => process.exit(code)),
  complain: () =>
    sayAndThen(
      `Rejected ${process.env.SERVICE_PASSWORD ?? process.env.NOTION_KEY} and ${process.argv.at(-1)} in ${process.env.REGION}\n`,
      () => process.exit(1),
    ),
  die: () => process.kill(process.pid, "SIGKILL"),
  shout: ({ lines }, answer) =>
    sayAndThen(Array.from({ length: lines }, (_, at) => `line ${at} ${"é".repeat(40)}\n`).join(""), () =>
      answer("done"),
    ),
  abandon() {
    const { pid } = spawn(process.execPath, ["-e", "setTimeout(() => {}, 60000)"], {
      stdio: ["ignore", "ignore", "inherit"],
    });
    sayAndThen(`left ${pid}\n`, () => process.exit(3));
  },
};

async function reply(id, result) {
  const line = Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
  for (const byte of line) await new Promise((resolve) => process.stdout.write(Buffer.of(byte), resolve));
}

if (process.argv.includes("--broken")) sayAndThen("Cannot find its settings.\n", () => process.exit(2));
else {
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    if (method === "initialize") {
      const serverInfo = { name: "program", version: "3.1.4" };
      await reply(id, { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo });
    } else if (method === "tools/call") {
      TOOLS[params.name](params.arguments, (text) => reply(id, { content: [{ type: "text", text }] }));
    } else if (id !== undefined) {
      console.log(
        JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32601, message: "Method not found" } }),
      );
    }
  }
}

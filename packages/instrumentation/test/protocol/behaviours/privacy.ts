import { expect } from "vitest";
import { credential, eventually, privateWord, text, toolCall } from "../support/helpers.ts";
import { ANYTHING } from "../support/rig.ts";

function expectNowhere(rig, secrets) {
  const written = rig.everythingWritten().toLowerCase();
  const leaks = Object.entries(secrets).flatMap(([path, secret]) => {
    const at = written.indexOf(secret.toLowerCase());
    return at < 0 ? [] : [`${path}: ${written.slice(Math.max(at - 80, 0), at + 40)}`];
  });
  expect(leaks).toEqual([]);
}

const log = (notify, data) => notify({ method: "notifications/message", params: { level: "error", data } });

export const PRIVACY = [
  {
    name: "each capture level keeps what it says, by default, by tool and by field",
    async run(open) {
      const capture = {
        tools: {
          erase: { arguments: "shape" },
          echo: { arguments: "content", results: "content" },
          lookup: { fields: { note: "content", count: "shape" } },
        },
      };
      const rig = await open({
        server: { capture },
        client: { capture },
        tools: { plain: () => text("the answer") },
      });
      const args = { count: 12345, id: "T-1001", note: "please call back" };
      for (const tool of ["plain", "erase", "echo", "lookup"]) await rig.call(tool, args);
      for (const side of rig.sides) {
        const kept = side
          .calls()
          .map((call) => Object.keys(args).filter((key) => call.arguments[key] === args[key]));
        expect(kept).toEqual([["count", "id"], [], ["count", "id", "note"], ["id", "note"]]);
        const [plain, , echo] = side.calls().map((call) => JSON.stringify(call.result));
        expect(plain).not.toContain("the answer");
        expect(echo).toContain("please call back");
      }
    },
  },
  {
    name: "nothing planted in a call, its result, its errors or its logs is written",
    async run(open) {
      const planted = {
        argument: privateWord(),
        key: credential(),
        result: privateWord(),
        number: ["536", "22", "8147"].join("-"),
        errorData: privateWord(),
        failedResult: privateWord(),
        uri: credential(),
        promptArgument: privateWord(),
        id: credential(),
        meta: privateWord(),
        logged: credential(),
      };
      const tools = {
        answers: () => ({
          ...text(`${planted.result} has ${planted.number}`),
          structuredContent: { holder: planted.result, remark: planted.number },
        }),
        async quotes({ about, key }, { notify, trail }) {
          await log(notify, `Looking for ${about} with ${planted.logged}`);
          await log(notify, { found: about, key });
          trail.recordDecision({ effect: "allow", reason: `${about} may` });
          throw new Error(`No record of ${about} under ${key}`);
        },
        explains: () => ({
          ...text(`Locked by ${planted.failedResult}`),
          structuredContent: { holder: planted.failedResult },
          isError: true,
        }),
      };
      const extend = ({ server }) => {
        server.fallbackRequestHandler = async ({ params }) => {
          throw Object.assign(new Error(`Cannot do ${JSON.stringify([params.uri, params.arguments])}`), {
            data: { holder: planted.errorData },
          });
        };
      };
      const rig = await open({ tools, extend });
      await rig.call(
        "answers",
        {},
        { _meta: { "acme/holder": planted.meta, baggage: `who=${planted.meta}` } },
      );
      await rig.call("quotes", { about: planted.argument, key: planted.key });
      await rig.call("explains");
      await expect(
        rig.request("resources/read", { uri: `https://example.com/a?token=${planted.uri}` }),
      ).rejects.toThrow(planted.uri);
      await expect(
        rig.request("prompts/get", { name: "greet", arguments: { about: planted.promptArgument } }),
      ).rejects.toThrow(planted.promptArgument);
      await rig.send(toolCall(planted.id, "echo"));
      await rig.answerTo(planted.id);

      for (const side of rig.sides) {
        expect(side.calls()[1].error.message).toMatch(/^No record of \[.+\] under \[.+\]$/);
        expect(side.logs().filter(({ event }) => event === "")).toHaveLength(2);
        expect(side.written.filter(({ kind, tool }) => kind === "line" && tool)).toHaveLength(4);
      }
      expectNowhere(rig, planted);
    },
  },
  {
    name: "a reason for cancelling is masked",
    async run(open) {
      const planted = { argument: privateWord(), reason: credential() };
      const rig = await open();
      const abort = new AbortController();
      const calling = rig.call("hang", { about: planted.argument }, { signal: abort.signal }).catch(() => {});
      await rig.started();
      abort.abort(`Wrong person, ${planted.argument}, and wrong key, ${planted.reason}`);
      await calling;
      await eventually(() =>
        expect(
          rig.server
            .calls({ method: "*" })
            .some(({ outcome, method }) => `${outcome} ${method}`.includes("cancelled")),
        ).toBe(true),
      );
      expectNowhere(rig, planted);
    },
  },
  {
    name: "no token, session id or header is written, even where an error quotes it",
    needs: ["HTTP headers"],
    async run(open) {
      const header = privateWord();
      const quotes = () => {
        throw new Error(`Expired ${rig.token} in ${sessionId()}`);
      };
      const sessionId = () => rig.mcpServer.server.transport?.sessionId ?? "no session";
      const rig = await open({
        tools: { quotes },
        headers: { "x-customer": header, "idempotency-key": header },
      });
      await rig.call("quotes");
      rig.claims = { sub: rig.token };
      await rig.call("quotes");
      const session = rig.mcpServer.server.transport?.sessionId;
      rig.revoked = true;
      await rig.call("quotes").catch(() => {});
      await rig.server.flush();
      for (const side of rig.sides) expect(side.calls()[0].error.message).toMatch(/^Expired \[/);
      expectNowhere(rig, { header, token: rig.token, ...(session && { session }) });
    },
  },
  {
    name: "what a server asks of a client, and the answer, are withheld",
    needs: ["an older revision", "a server that outlasts a request"],
    async run(open) {
      const planted = { question: privateWord(), answer: privateWord() };
      const ask = async (_args, { request, notify }) => {
        const params = {
          message: `Is ${planted.question} right?`,
          requestedSchema: { type: "object", properties: {} },
        };
        const { content } = await request({ method: "elicitation/create", params }, ANYTHING);
        await log(notify, `Was told ${content.about}`);
        throw new Error(`No record of ${content.about}`);
      };
      const rig = await open({
        tools: { ask },
        answer: () => ({ action: "accept", content: { about: planted.answer } }),
      });
      expect(await rig.call("ask")).toMatchObject(text(`No record of ${planted.answer}`));
      expectNowhere(rig, planted);
    },
  },
];

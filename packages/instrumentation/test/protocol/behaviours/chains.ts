import { expect } from "vitest";
import { eventually, policy, text, toolCall } from "../support/helpers.ts";

const TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736";

export const CHAINS = [
  {
    name: "a call made inside a handler joins the chain, even an unsampled one whose parent was never exported",
    async run(open) {
      const inner = await open();
      const outer = await open({ tools: { forward: () => inner.call("echo") } });
      await outer.call("forward", {}, { _meta: { traceparent: `00-${TRACE_ID}-00f067aa0ba902b7-00` } });
      const hops = [outer.client, outer.server, inner.client, inner.server].map((trail) => trail.calls()[0]);
      expect(hops.map(({ chainId }) => chainId)).toEqual(Array(4).fill(TRACE_ID));
      expect(hops.map(({ parentSpanId }) => parentSpanId)).toEqual([
        "00f067aa0ba902b7",
        ...hops.slice(0, 3).map(({ spanId }) => spanId),
      ]);
    },
  },
  {
    name: "the calls of a host that sends no context, or broken context, form an inferred chain",
    async run(open) {
      const rig = await open();
      const broken = toolCall("b", "echo");
      broken.params._meta = { traceparent: "00-not-a-trace" };
      for (const message of [toolCall("a", "echo"), broken]) {
        await rig.sendUntraced(message);
        await rig.answerTo(message.id);
      }
      await rig.call("echo");
      const [first, second, traced] = rig.server.calls();
      expect(second.chainId).toBe(first.chainId);
      expect(new Set([first.chainId, first.traceId, second.traceId, traced.chainId]).size).toBe(4);
      expect(traced.chainId).toBe(traced.traceId);
    },
  },
  {
    name: "a server's log lines belong to the call that wrote them",
    async run(open) {
      const chatty = async ({ number }, { notify }) => {
        await rig.started(2);
        await notify({
          method: "notifications/message",
          params: { level: "warning", logger: "db", data: `Step ${number}` },
        });
        return text("done");
      };
      const rig = await open({ tools: { chatty } });
      await Promise.all([1, 2].map((number) => rig.call("chatty", { number })));
      for (const side of rig.sides) {
        for (const { arguments: args, traceId } of rig.server.calls()) {
          await eventually(() =>
            expect(side.logs().filter((log) => log.traceId === traceId)).toMatchObject([
              { message: `Step ${args.number}`, severity: 13, attributes: { "mcp.logger": "db" } },
            ]),
          );
        }
      }
    },
  },
  {
    name: "a write with a key that was used before is a repeat, unless it only reads or was refused",
    async run(open) {
      const rig = await open({ server: { policy: policy() } });
      await rig.mcp.listTools();
      await rig.call("echo", { idempotencyKey: "key-1" });
      await rig.call("echo", {}, { _meta: { "acme/idempotency-key": "key-1" } });
      await rig.call("echo", { idempotency_key: "key-2" });
      for (const tool of ["lookup", "lookup", "erase", "erase"])
        await rig.call(tool, { idempotencyKey: "key-1" });
      const calls = rig.server.calls();
      expect(calls.map(({ attributes }) => attributes["tooltrail.repeat.of"] ?? "")).toEqual([
        "",
        calls[0].id,
        "",
        "",
        "",
        "",
        "",
      ]);
      const keys = calls.map(({ attributes }) => attributes["tooltrail.idempotency_key"]);
      expect(keys[0]).toMatch(/^\[idempotency_key:\w+\]$/);
      expect(new Set(keys).size).toBe(2);
    },
  },
];

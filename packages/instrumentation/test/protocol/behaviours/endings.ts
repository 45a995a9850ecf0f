import { expect, vi } from "vitest";
import { events, eventually, newGate, outcomes, text } from "../support/helpers.ts";

export const ENDINGS = [
  {
    name: "a handler that throws, an isError result and a protocol error are failures",
    async run(open) {
      const tools = {
        throws() {
          throw new Error("The database is down.");
        },
        fails: () => ({ ...text("No such ticket."), isError: true }),
      };
      const rig = await open({ tools });
      await rig.call("throws");
      await rig.call("fails");
      await expect(rig.request("acme/unknown", {})).rejects.toThrow();
      for (const side of rig.sides) {
        expect(side.calls()).toMatchObject([
          { outcome: "tool_error", error: { type: "tool_error", message: "The database is down." } },
          { outcome: "tool_error", error: { type: "tool_error", message: "No such ticket." } },
        ]);
        expect(side.calls({ method: "acme/unknown" })).toMatchObject([
          { outcome: "error", error: { type: "-32601" } },
        ]);
      }
    },
  },
  {
    name: "a cancelled call ends as cancelled, and a decision after that is still noted",
    needs: ["a cancellation that reaches the handler"],
    async run(open) {
      const gate = newGate();
      const stubborn = async (_args, { trail }) => {
        await gate.opened;
        trail.recordDecision({ effect: "allow", rule: "too-late" });
        return text("done anyway");
      };
      const rig = await open({ tools: { stubborn } });
      const abort = new AbortController();
      const calling = rig.call("stubborn", {}, { signal: abort.signal }).catch(() => "gave up");
      await rig.started();
      abort.abort("Changed my mind.");
      expect(await calling).toBe("gave up");
      for (const side of rig.sides) {
        await eventually(() => expect(outcomes(side)).toEqual(["cancelled"]));
        expect(side.calls({ method: "notifications/cancelled" })).toEqual([]);
      }
      gate.open();
      const [call] = rig.server.calls();
      await eventually(() =>
        expect(events(rig.server, "late.decision")).toMatchObject([
          {
            spanId: call.spanId,
            attributes: { "tooltrail.late.rule": "too-late", "tooltrail.late.call": call.id },
          },
        ]),
      );
      expect(rig.server.calls()).toEqual([call]);
    },
  },
  {
    name: "a call that its caller stops waiting for is a timeout, and its retry a repeat",
    async run(open, { stateless }) {
      let hangs = true;
      const rig = await open({ tools: { pay: () => (hangs ? new Promise(() => {}) : text("paid")) } });
      // The SDK's timer is fired by hand, so that it cannot run out before the call has arrived.
      const timers = vi.spyOn(globalThis, "setTimeout");
      const calling = rig.call("pay", { amount: 5 }, { timeout: 54_321 });
      await rig.started();
      const [runOut] = timers.mock.calls.find(([, ms]) => ms === 54_321);
      timers.mockRestore();
      runOut();
      await expect(calling).rejects.toThrow(/timed out/);
      expect(outcomes(rig.client)).toEqual(["timeout"]);
      // Over stateless HTTP no reason for giving up reaches the call.
      if (!stateless) await eventually(() => expect(outcomes(rig.server)).toEqual(["timeout"]));
      hangs = false;
      await rig.call("pay", { amount: 5 });
      await rig.call("pay", { amount: 6 });
      for (const side of stateless ? [rig.client] : rig.sides) {
        const [first, retry, other] = side.calls();
        expect(retry.attributes).toMatchObject({
          "tooltrail.repeat.of": first.id,
          "tooltrail.repeat.reason": "same_arguments",
        });
        expect(other.attributes).toEqual({});
      }
    },
  },
  {
    name: "a call that runs past its total time is a timeout, and its late answer is noted",
    needs: ["the SDK's own timers"],
    async run(open) {
      const gate = newGate();
      let working = true;
      const busy = async (_args, { notify, meta: { progressToken } }) => {
        for (let progress = 1; working; progress++) {
          await notify({ method: "notifications/progress", params: { progressToken, progress } });
          await new Promise((resolve) => setTimeout(resolve, 3));
        }
        await gate.opened;
        return text("done anyway");
      };
      const rig = await open({ tools: { busy } });
      const limits = { onprogress() {}, resetTimeoutOnProgress: true, maxTotalTimeout: 1 };
      await expect(rig.call("busy", {}, limits)).rejects.toThrow(/total timeout/);
      working = false;
      gate.open();
      await eventually(() =>
        expect(events(rig.client, "late.response")).toMatchObject([
          { attributes: { "tooltrail.late.outcome": "ok" } },
        ]),
      );
      expect(outcomes(rig.client)).toEqual(["timeout"]);
      expect(outcomes(rig.server)).toEqual(["ok"]);
    },
  },
  {
    name: "a call that is open when its connection closes does not pass for a success",
    needs: ["a close that reaches the server"],
    async run(open, { stateless, modern }) {
      const rig = await open();
      const calling = rig.call("hang").catch(() => "failed");
      await rig.started();
      await rig.mcp.close();
      expect(await calling).toBe("failed");
      expect(outcomes(rig.client)).toEqual(["interrupted"]);
      await eventually(() =>
        expect(outcomes(rig.server)).toEqual([stateless && modern ? "cancelled" : "interrupted"]),
      );
    },
  },
  {
    name: "a subscription is running until its caller ends it",
    needs: ["the 2026 revision"],
    async run(open) {
      const rig = await open();
      const subscription = await rig.mcp.listen({ toolsListChanged: true });
      const listening = { method: "subscriptions/listen" };
      for (const side of rig.sides)
        await eventually(() => expect(outcomes(side, listening)).toEqual(["running"]));
      await subscription.close();
      for (const side of rig.sides)
        await eventually(() => expect(outcomes(side, listening)).toEqual(["cancelled"]));
    },
  },
];

import { createHash } from "node:crypto";
import { userInfo } from "node:os";
import { expect } from "vitest";
import { events, eventually, outcomes, POLICY, policy, text, toolCall } from "../support/helpers.ts";

const POSING = { user: "root", sub: "root", agent: "root", tenant: "root" };
const POSING_META = { _meta: { baggage: "enduser.id=root,gen_ai.agent.id=root", ...POSING } };
const DENIED = {
  effect: "deny",
  source: "policy",
  rule: "no-erasing",
  policy: "test-policy",
  enforced: true,
};

export const DECISIONS = [
  {
    name: "a local caller is the operating-system user, whatever it says",
    needs: ["no network"],
    async run(open) {
      const rig = await open({ server: { agent: "agent-1" } });
      await rig.call("echo", POSING, POSING_META);
      expect(rig.server.calls()[0].identity).toEqual({
        assurance: "local",
        user: userInfo().username,
        agent: "agent-1",
        tenant: "",
        clientId: "",
        scopes: [],
      });
    },
  },
  {
    name: "a remote caller is verified by its token, and otherwise at most claimed",
    needs: ["HTTP headers"],
    async run(open, { stateless, modern }) {
      const rig = await open({ server: { policy: policy().files[0] } });
      expect(await rig.call("echo", POSING, POSING_META)).toMatchObject({ isError: true });
      rig.claims = { sub: "user-1", tid: "tenant-1", act: { sub: "agent-1" } };
      await rig.call("echo", POSING, POSING_META);
      const unverified =
        stateless && !modern
          ? { assurance: "none", agent: "" }
          : { assurance: "claimed", agent: "test-host" };
      expect(rig.server.calls()).toMatchObject([
        {
          outcome: "denied",
          decision: { rule: "identity_required" },
          identity: { ...unverified, user: "", tenant: "" },
        },
        {
          outcome: "ok",
          identity: {
            assurance: "verified",
            user: "user-1",
            agent: "agent-1",
            tenant: "tenant-1",
            clientId: "client-1",
            scopes: ["read"],
          },
        },
      ]);
      expect(rig.ran).toEqual(["echo"]);
    },
  },
  {
    name: "a handler's decisions are on its call: a denial stands, and an approval ends the wait for one",
    async run(open) {
      const decide = ({ effects, enforced }, { trail }) => {
        for (const effect of effects)
          trail.recordDecision({ effect, rule: effect, reason: "Because.", enforced });
        return text("answered");
      };
      const rig = await open({ tools: { decide } });
      await rig.call("decide", { effects: ["allow", "deny", "allow"] });
      await rig.call("decide", { effects: ["approval_required", "allow"] });
      await rig.call("decide", { effects: ["deny"], enforced: false });
      const calls = rig.server.calls();
      expect(calls).toMatchObject([
        { outcome: "denied", decision: { effect: "deny", source: "application", reason: "Because." } },
        { outcome: "ok", decision: { effect: "allow" } },
        { outcome: "ok", decision: { effect: "deny", enforced: false } },
      ]);
      expect(JSON.parse(calls[1].attributes["tooltrail.decision.others"])).toMatchObject([
        { effect: "approval_required" },
      ]);
      expect(rig.server.refused()).toEqual([calls[0]]);
    },
  },
  {
    name: "a server's policy refuses a call before its handler, and its text is on record",
    async run(open) {
      const rig = await open({ server: { policy: policy() } });
      const refusal = await rig.call("erase");
      expect(refusal).toMatchObject({
        isError: true,
        content: [{ text: expect.stringContaining("no-erasing") }],
      });
      await rig.call("echo");
      expect(rig.ran).toEqual(["echo"]);
      const policyDigest = `sha256:${createHash("sha256").update(POLICY).digest("hex")}`;
      expect(rig.server.calls()).toMatchObject([
        { outcome: "denied", decision: { ...DENIED, policyDigest } },
        { outcome: "ok", decision: { effect: "allow", rule: "default_action" } },
      ]);
      expect(outcomes(rig.client)).toEqual(["tool_error", "ok"]);
      expect(events(rig.server, "catalogue.policy")).toMatchObject([
        { message: POLICY, attributes: { "tooltrail.policy.digest": policyDigest } },
      ]);
    },
  },
  {
    name: "a client's policy refuses a call before it is sent",
    async run(open) {
      const rig = await open({ client: { policy: policy() } });
      expect(await rig.call("erase")).toMatchObject({ isError: true });
      await rig.call("echo");
      expect(rig.client.calls()).toMatchObject([{ outcome: "denied", decision: DENIED }, { outcome: "ok" }]);
      expect(rig.server.calls()).toMatchObject([{ tool: "echo" }]);
    },
  },
  {
    name: "a forbidden call inside a batch is refused, and the rest is served",
    needs: ["JSON-RPC batches"],
    async run(open) {
      for (const enforcer of ["server", "client"]) {
        const rig = await open({ [enforcer]: { policy: policy() } });
        await rig.send([toolCall("a", "echo"), toolCall("b", "erase"), toolCall("c", "lookup")]);
        const answers = await Promise.all(["a", "b", "c"].map(rig.answerTo));
        expect(answers.map(({ result }) => result.isError === true)).toEqual([false, true, false]);
        expect(rig.ran).toEqual(["echo", "lookup"]);
        expect(outcomes(rig[enforcer])).toEqual(["ok", "denied", "ok"]);
      }
    },
  },
  {
    name: "a 401 is recorded once on each side, with the tool that was asked for",
    needs: ["HTTP headers"],
    async run(open) {
      const rig = await open();
      rig.revoked = true;
      await expect(rig.call("erase", { count: 2 })).rejects.toThrow();
      const refused = {
        tool: "erase",
        arguments: { count: 2 },
        outcome: "denied",
        decision: { effect: "deny", source: "oauth", rule: "invalid_token" },
      };
      expect(rig.client.calls()).toMatchObject([refused]);
      await rig.server.flush();
      expect(rig.server.calls()).toMatchObject([
        {
          ...refused,
          parentSpanId: rig.client.calls()[0].spanId,
          attributes: { "http.response.status_code": 401 },
        },
      ]);
    },
  },
  {
    name: "the SDK's scope check still refuses, and that is recorded once on each side",
    needs: ["SDK v2's scope check"],
    async run(open) {
      const rig = await open({ claims: { sub: "user-1" } });
      await expect(rig.call("guarded")).rejects.toThrow();
      expect(rig.ran).toEqual([]);
      const refused = {
        tool: "guarded",
        outcome: "denied",
        decision: { source: "oauth", rule: "insufficient_scope" },
      };
      expect(rig.client.calls()).toMatchObject([refused]);
      await eventually(() => expect(rig.server.calls()).toMatchObject([refused]));
      expect(rig.server.calls()[0]).toMatchObject({
        identity: { user: "user-1", assurance: "verified" },
        decision: { reason: "The token lacks the scope admin." },
      });
    },
  },
];

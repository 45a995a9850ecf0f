import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { InMemoryTaskStore as LegacyTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks";
import { inputRequired } from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { expect, onTestFinished } from "vitest";
import { outcomes, policy, privateWord, text, toolCall } from "../support/helpers.ts";

const QUESTION = inputRequired.elicit({
  message: "Whose?",
  requestedSchema: { type: "object", properties: { about: { type: "string" } } },
});

function legacyTasks() {
  const taskStore = new LegacyTaskStore();
  onTestFinished(() => taskStore.cleanup());
  const handlers = {
    createTask: async (extra) => ({
      task: await extra.taskStore.createTask({ ttl: 60_000, pollInterval: 1 }),
    }),
    getTask: (extra) => extra.taskStore.getTask(extra.taskId),
    getTaskResult: (extra) => extra.taskStore.getTaskResult(extra.taskId),
  };
  const tasks = { requests: { tools: { call: {} } }, cancel: {} };
  return {
    taskStore,
    serverOptions: () => ({ taskStore, capabilities: { tasks } }),
    extend: (server) =>
      server.experimental.tasks.registerToolTask(
        "export",
        { execution: { taskSupport: "required" } },
        handlers,
      ),
  };
}

export const LONG_CALLS = [
  {
    name: "the rounds of a call are one call with its final outcome, and no state or answer is written",
    needs: ["the 2026 revision"],
    async run(open) {
      const [state, answer] = [privateWord(), privateWord()];
      let round = 0;
      const confirm = () => {
        if (++round < 3) return inputRequired({ inputRequests: { who: QUESTION }, requestState: state });
        throw new Error(`No record of ${answer} in ${state}`);
      };
      const rig = await open({
        tools: { confirm },
        answer: () => ({ action: "accept", content: { about: answer } }),
      });
      await rig.call("confirm", { count: 1 });
      for (const side of rig.sides) {
        expect(side.calls()).toMatchObject([
          {
            outcome: "tool_error",
            steps: ["input_required", "input_required"],
            attributes: { "tooltrail.round": 3 },
          },
        ]);
        expect(new Set(side.written.filter(({ tool }) => tool).map(({ traceId }) => traceId)).size).toBe(1);
      }
      expect(rig.everythingWritten()).not.toMatch(new RegExp(`${state}|${answer}`, "i"));
    },
  },
  {
    name: "an earlier round's decision stays the call's, and the person's consent can be read",
    needs: ["the 2026 revision"],
    async run(open) {
      const confirm = (_args, { inputResponses, trail }) => {
        if (inputResponses) return text("done");
        trail.recordDecision({ effect: "approval_required", rule: "ask-first" });
        return inputRequired({ inputRequests: { who: QUESTION } });
      };
      const rig = await open({ tools: { confirm }, answer: () => ({ action: "accept", content: {} }) });
      await rig.call("confirm");
      const [call] = rig.server.calls();
      expect(call).toMatchObject({
        outcome: "ok",
        decision: { effect: "approval_required", rule: "ask-first" },
      });
      expect(call.attributes["tooltrail.round.input"]).toContain('"action":"accept"');
    },
  },
  {
    name: "a decision made while a task runs is its call's",
    needs: ["the 2026 revision"],
    async run(open) {
      const store = new InMemoryTaskStore();
      onTestFinished(() => store.close());
      const [serving, calling] = [new TasksExtension(store), new TasksClientExtension()];
      let served = null;
      const start = (_args, { context, trail }) => {
        served = trail.currentCall();
        return serving.create(context);
      };
      const rig = await open({
        tools: { export: start },
        serverOptions: () => ({ extensions: [serving] }),
        clientOptions: { extensions: [calling] },
      });
      const { task } = await calling.callTool({ name: "export", arguments: {} });
      served.recordDecision({ effect: "deny", rule: "too-many-rows" });
      const decided = { id: served.id, decision: { effect: "deny", rule: "too-many-rows" } };
      expect(rig.server.calls()).toMatchObject([{ ...decided, outcome: "task" }]);
      await store.handle(task.taskId).complete({ ...text("Refused."), isError: true });
      await calling.get(task.taskId);
      expect(rig.server.calls()).toMatchObject([{ ...decided, outcome: "denied" }]);
    },
  },
  {
    name: "a replayed state hides no call behind another",
    needs: ["the 2026 revision"],
    async run(open) {
      const confirm = (_args, { inputResponses }) =>
        inputResponses ? text("done") : inputRequired({ requestState: "state-1" });
      const rig = await open({ tools: { confirm } });
      const exchange = async (id, args, extra) => {
        const message = toolCall(id, "confirm", args);
        await rig.sendUntraced({ ...message, params: { ...message.params, ...extra } });
        await rig.answerTo(id);
      };
      const resumed = { requestState: "state-1", inputResponses: { who: { action: "accept" } } };
      await exchange("first", { amount: 1 });
      await exchange("other-arguments", { amount: 900 }, resumed);
      await exchange("second", { amount: 1 }, resumed);
      await exchange("replay", { amount: 1 }, resumed);
      expect(rig.server.calls()).toMatchObject([
        { requestId: "second", outcome: "ok", steps: ["input_required"] },
        { requestId: "other-arguments", outcome: "ok", steps: [] },
        { requestId: "replay", outcome: "ok", steps: [] },
      ]);
    },
  },
  {
    name: "a task of the 2026 extension gives its call the final outcome",
    needs: ["the 2026 revision"],
    async run(open) {
      const store = new InMemoryTaskStore();
      onTestFinished(() => store.close());
      const [serving, calling] = [new TasksExtension(store), new TasksClientExtension()];
      const rig = await open({
        tools: { export: (_args, { context }) => serving.create(context) },
        serverOptions: () => ({ extensions: [serving] }),
        clientOptions: { extensions: [calling] },
      });
      const ends = [
        (id) => store.handle(id).complete(text("done")),
        (id) => store.handle(id).complete({ ...text("No rows."), isError: true }),
        (id) => store.handle(id).fail({ code: -32603, message: "Disk full." }),
        (id) => calling.cancel(id),
      ];
      for (const end of ends) {
        const { task } = await calling.callTool({ name: "export", arguments: {} });
        await calling.get(task.taskId);
        for (const side of rig.sides) expect(outcomes(side).at(-1)).toBe("task");
        await end(task.taskId);
        await calling.waitFor(task.taskId, { pollIntervalMs: 1 });
        expect(rig.everythingWritten()).not.toContain(task.taskId);
      }
      for (const side of rig.sides) {
        expect(side.calls()).toMatchObject(
          ["ok", "tool_error", "error", "cancelled"].map((outcome) => ({ outcome, steps: ["task"] })),
        );
        expect(side.calls({ method: "tasks/get" })[0].traceId).toBe(side.calls()[0].traceId);
      }
    },
  },
  {
    name: "a task of the 2025 revision gives its call the final outcome",
    needs: ["a v1 server"],
    async run(open, { client }) {
      const { taskStore, ...tasks } = legacyTasks();
      const rig = await open({ ...tasks, server: { policy: policy() } });
      let count = 0;
      // SDK v2 dropped these methods, so its transport carries them bare.
      const request = async (method, params) => {
        if (client === "v1") return rig.request(method, params);
        const id = `request-${++count}`;
        await rig.send({ jsonrpc: "2.0", id, method, params });
        const { result, error } = await rig.answerTo(id);
        if (error) throw new Error(error.message);
        return result;
      };
      const start = async (name) =>
        (await request("tools/call", { name, arguments: {}, task: {} })).task.taskId;
      for (const [status, result] of [
        ["completed", text("done")],
        ["failed", { ...text("No rows."), isError: true }],
      ]) {
        const taskId = await start("export");
        await taskStore.storeTaskResult(taskId, status, result);
        await request("tasks/get", { taskId });
        await request("tasks/result", { taskId });
      }
      await request("tasks/cancel", { taskId: await start("export") });
      const uncollected = await start("export");
      await taskStore.storeTaskResult(uncollected, "completed", text("done"));
      await request("tasks/get", { taskId: uncollected });
      await start("export");
      await expect(start("erase")).rejects.toThrow("no-erasing");
      await rig.server.flush();
      const ended = ["ok", "tool_error", "cancelled", "ok", "task"];
      expect(outcomes(rig.server)).toEqual([...ended, "denied"]);
      expect(outcomes(rig.client)).toEqual([...ended, "error"]);
    },
  },
];

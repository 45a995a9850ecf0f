import { expect, inject, onTestFinished, test, vi } from "vitest";
import { connectStream } from "../../apps/collector/src/stream/connect.ts";
import { KafkaLog } from "../../apps/collector/src/stream/kafka.ts";
import { hex } from "../../apps/collector/test/support/rows.ts";
import { poll } from "../support/poll.ts";

const { brokers, secure } = inject("cluster").local;
if (!secure) throw new Error("The local broker has no secure listeners.");
const { ca, cert, key, username, password, tlsBrokers, saslBrokers } = secure;
const logger = { warn() {} };

async function connect(options: Partial<Parameters<typeof connectStream>[0]>) {
  const stream = await connectStream({ brokers, topic: `test_${hex(6)}`, partitions: 1, ...options }, logger);
  onTestFinished(stream.close);
  return stream;
}

test.each([
  ["a client certificate", { brokers: tlsBrokers, tls: { ca, cert, key } }],
  ["PLAIN", { brokers: saslBrokers, tls: { ca }, sasl: { mechanism: "plain", username, password } }],
  [
    "SCRAM-SHA-256",
    { brokers: saslBrokers, tls: { ca }, sasl: { mechanism: "scram-sha-256", username, password } },
  ],
  [
    "SCRAM-SHA-512",
    { brokers: saslBrokers, tls: { ca }, sasl: { mechanism: "scram-sha-512", username, password } },
  ],
] as const)("a message is sent and read over TLS with %s", async (_, options) => {
  const { log, topics } = await connect(options);
  await log.send(topics.records, 0, { value: Buffer.from("hello") });
  const read: string[] = [];
  const leave = log.join({
    group: topics.records,
    topic: topics.records,
    onClaims: (claims) =>
      claims?.[0]?.readFrom(0, ({ messages }) => read.push(...messages.map(({ value }) => String(value)))),
  });
  await poll("the message", () => read.length > 0).finally(leave);
  expect(read[0]).toBe("hello");
});

test("a wrong password, an unknown authority and a missing certificate are each refused in one line", async () => {
  const wrong = hex(12);
  const attempts = [
    {
      brokers: saslBrokers,
      tls: { ca },
      sasl: { mechanism: "scram-sha-256", username, password: wrong } as const,
    },
    { brokers: tlsBrokers, tls: { cert, key } },
    { brokers: tlsBrokers, tls: { ca } },
  ];
  const errors = await Promise.all(
    attempts.map((options) => connect(options).then(() => "connected", String)),
  );
  expect(errors).toEqual([
    expect.stringMatching(/^StartupError: .*Check the SASL user.*$/),
    expect.stringMatching(/^StartupError: .*self-signed.*$/),
    expect.stringMatching(/^StartupError: .*expect TLS or SASL\.$/),
  ]);
  expect(errors.join()).not.toContain(wrong);
});

test.each([
  [{ "retention.ms": "60000" }, {}, /has retention.ms=60000/],
  [{ "cleanup.policy": "compact" }, {}, /has cleanup.policy=compact/],
  [{ "unclean.leader.election.enable": "true" }, {}, /has unclean/],
  [{ "compression.type": "zstd" }, {}, /has compression.type=zstd/],
  [{}, { minInsyncReplicas: 2 }, /has min.insync.replicas=1/],
])("an existing topic with %o is refused for %o", async (settings, options, message) => {
  const admin = new KafkaLog({ brokers }, logger);
  onTestFinished(() => admin.close());
  const topic = `test_${hex(6)}`;
  await admin.create(topic, { partitions: 1, replicas: 1, settings });
  await expect(connect({ topic, ...options })).rejects.toThrow(message);
});

test("more replicas than brokers are refused", async () => {
  await expect(connect({ replicationFactor: 3 })).rejects.toThrow("needs as many Kafka brokers");
});

test("the client sets no negative timeout, of which Node 24 warns", async () => {
  const timeouts = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timeouts.mockRestore());
  const { log, topics } = await connect({});
  await log.send(topics.records, 0, { value: Buffer.from("hello") });
  expect(timeouts).toHaveBeenCalled();
  expect(timeouts.mock.calls.filter(([, delay = 0]) => delay < 0)).toEqual([]);
});

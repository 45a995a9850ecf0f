import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { kafkaClassPath, run } from "./jars.ts";
import { type Credentials, createSecurity } from "./security.ts";

const HOST = "127.0.0.1";
const START_TIMEOUT_MS = 120_000;
const STARTED = "Kafka Server started";
const JAVA_FLAGS = ["-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];

/** Small, and quick to notice a lost broker. */
const PROPERTIES = {
  "process.roles": "broker,controller",
  "controller.listener.names": "CONTROLLER",
  "inter.broker.listener.name": "PLAINTEXT",
  "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL",
  "auto.create.topics.enable": "false",
  "offsets.topic.num.partitions": 2,
  "group.initial.rebalance.delay.ms": 0,
  "group.min.session.timeout.ms": 1000,
  "broker.heartbeat.interval.ms": 500,
  "broker.session.timeout.ms": 4000,
  "log.cleaner.dedupe.buffer.size": 8 * 1024 ** 2,
  "log.index.size.max.bytes": 1024 ** 2,
  "num.network.threads": 2,
  "num.io.threads": 4,
};

export interface LocalKafkaOptions {
  /** The root of this repository; the working directory by default. */
  repository?: string;
  brokers?: 1 | 3;
  /** Also listens with TLS for client certificates, and with TLS for SASL. */
  secure?: boolean;
}

export interface LocalKafka {
  /** As `host:port`, without TLS. A broker's position here is its id. */
  brokers: string[];
  secure: (Credentials & { tlsBrokers: string[]; saslBrokers: string[] }) | undefined;
  /** Holds `ID.data` and `ID.log` for each broker. */
  folder: string;
  pids(): (number | undefined)[];
  /** With SIGKILL. Its data stays. */
  kill(broker: number): Promise<void>;
  restart(broker: number): Promise<void>;
  /** Kills the brokers and removes their data. */
  stop(): Promise<void>;
}

/** Starts Apache Kafka in KRaft mode on loopback, with its data in a new temporary folder. */
export async function startKafka(options: LocalKafkaOptions = {}): Promise<LocalKafka> {
  const { repository = process.cwd(), brokers: count = 1, secure = false } = options;
  const java = [...JAVA_FLAGS, "-cp", await kafkaClassPath(repository)];
  const folder = await mkdtemp(join(tmpdir(), "tooltrail-kafka-"));
  const ids = Array.from({ length: count }, (_, id) => id);
  const running = new Map<number, ChildProcess>();
  const fileOf = (id: number, extension: string): string => join(folder, `${id}.${extension}`);

  async function kill(id: number): Promise<void> {
    const child = running.get(id);
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }
  async function restart(id: number): Promise<void> {
    await kill(id);
    const child = spawnWatched([...java, "kafka.Kafka", fileOf(id, "properties")], fileOf(id, "log"));
    running.set(id, child);
    await started(child, fileOf(id, "log"));
  }
  async function stop(): Promise<void> {
    await Promise.all(ids.map(kill));
    await rm(folder, { recursive: true, force: true });
  }

  try {
    const security = secure ? await createSecurity(folder) : undefined;
    const open = secure ? ["PLAINTEXT", "SSL", "SASL_SSL"] : ["PLAINTEXT"];
    const listeners = ["CONTROLLER", ...open];
    const ports = await freePorts(count * listeners.length);
    const addressOf = (id: number, name: string): string =>
      `${HOST}:${ports[id * listeners.length + listeners.indexOf(name)]}`;
    const urls = (id: number, names: string[]): string =>
      names.map((name) => `${name}://${addressOf(id, name)}`).join();
    const all = (name: string): string[] => ids.map((id) => addressOf(id, name));
    const clusterId = randomBytes(16).toString("base64url");

    const format = async (id: number): Promise<void> => {
      const properties = {
        ...PROPERTIES,
        ...security?.properties,
        "node.id": id,
        "log.dirs": fileOf(id, "data"),
        listeners: urls(id, listeners),
        "advertised.listeners": urls(id, open),
        "controller.quorum.voters": all("CONTROLLER").map((address, voter) => `${voter}@${address}`),
        "offsets.topic.replication.factor": count,
      };
      const file = fileOf(id, "properties");
      await writeFile(
        file,
        Object.entries(properties).map(([name, value]) => `${name}=${value}\n`),
      );
      const flags = [`--cluster-id=${clusterId}`, "--config", file, ...(security?.formatFlags ?? [])];
      await run("java", [...java, "kafka.tools.StorageTool", "format", ...flags]);
    };
    await Promise.all(ids.map(format));
    await Promise.all(ids.map(restart));
    return {
      brokers: all("PLAINTEXT"),
      secure: security && { ...security.credentials, tlsBrokers: all("SSL"), saslBrokers: all("SASL_SSL") },
      folder,
      pids: () => ids.map((id) => running.get(id)?.pid),
      kill,
      restart,
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** A shell waits on a pipe from this process, and kills the broker if the pipe closes, even by SIGKILL. */
function spawnWatched(args: string[], logFile: string): ChildProcess {
  const log = openSync(logFile, "w");
  const child = spawn("java", args, { stdio: ["ignore", log, log] });
  closeSync(log);
  const watchdog = spawn("sh", ["-c", 'read -r line; kill -9 "$0"', String(child.pid)], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  child.once("exit", () => watchdog.kill("SIGKILL"));
  return child;
}

async function started(child: ChildProcess, logFile: string): Promise<void> {
  const deadline = Date.now() + START_TIMEOUT_MS;
  for (;;) {
    const log = await readFile(logFile, "utf8");
    if (log.includes(STARTED)) return;
    if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline)
      throw new Error(`Kafka did not start. Its log ends:\n${log.slice(-4000)}`);
    await sleep(200);
  }
}

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, HOST));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

import type { Row } from "@tooltrail/record";
import { MAX_LABEL_CHARS, OTHER } from "./series.ts";

// biome-ignore format: a list of words
const METHODS = new Set([
  "initialize", "ping", "server/discover", "tools/list", "tools/call", "prompts/list", "prompts/get",
  "resources/list", "resources/templates/list", "resources/read", "resources/subscribe",
  "resources/unsubscribe", "subscriptions/listen", "completion/complete", "logging/setLevel",
  "sampling/createMessage", "elicitation/create", "roots/list", "tasks/get", "tasks/list",
  "tasks/result", "tasks/cancel", "tasks/update", "skills/list", "skills/get",
  ...[
    "initialized", "cancelled", "progress", "message", "roots/list_changed", "tools/list_changed",
    "prompts/list_changed", "resources/list_changed", "resources/updated", "elicitation/complete",
    "tasks", "tasks/status", "subscriptions/acknowledged",
  ].map((name) => `notifications/${name}`),
]);

const MAX_OBSERVERS = 250;

/**
 * Anyone can call a tool that does not exist, so names compete only with those that are as well
 * vouched for: listed by the server, answered with success, or neither.
 */
const ALLOWANCES = {
  listed: { each: 500, all: 2000 },
  answered: { each: 100, all: 1000 },
  unproven: { each: 10, all: 200 },
} as const;
type Standing = keyof typeof ALLOWANCES;

const noneTaken = (): Record<Standing, number> => ({ listed: 0, answered: 0, unproven: 0 });

/** Labels that were idle for this long make room for others. */
const IDLE_MS = 24 * 3_600_000;

export const BUCKET_BOUNDS_US = [1, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, 30_000, 120_000].map(
  (ms) => ms * 1000,
);

export class Tally {
  readonly labels: Record<string, string>;
  readonly outcomes = new Map<string, { count: number }>();
  /** By effect: those that were enforced, and those that were only observed. */
  readonly denials = new Map<string, { enforced: number; observed: number }>();
  /** Not cumulative. The last is for durations past every bound. */
  readonly buckets = new Float64Array(BUCKET_BOUNDS_US.length + 1);
  totalUs = 0;
  usedAtMs = 0;
  standing: Standing | undefined;

  constructor(labels: Record<string, string>) {
    this.labels = labels;
  }
}

interface Observer {
  labels: Record<string, string>;
  methods: Map<string, Tally>;
  tools: Map<string, Tally>;
  taken: Record<Standing, number>;
}

/** Names are cut from request bodies, and a slice would keep its whole body alive. */
const ownCopy = (name: string): string => Buffer.from(name).toString();

/** Finds the tally of a call, among a bounded number of them. */
export class CallTallies {
  /** By service, then server, then side. Nested, so that no key is built for a row. */
  readonly #services = new Map<string, Map<string, Map<string, Observer>>>();
  readonly #taken = noneTaken();
  #observerCount = 0;

  of(row: Row): Tally {
    const observer = this.#observer(row);
    if (row.method !== "tools/call")
      return methodTally(observer, METHODS.has(row.method) ? row.method : OTHER);
    const standing = row.toolDigest !== "" ? "listed" : row.outcome === "ok" ? "answered" : "unproven";
    const known = observer.tools.get(row.tool);
    if (known) {
      if (known.standing === "unproven" && standing !== "unproven") this.#seat(observer, known, standing);
      return known;
    }
    if (row.tool.length > MAX_LABEL_CHARS || row.tool === OTHER || !this.#hasRoom(observer, standing))
      return methodTally(observer, "tools/call");
    const tool = ownCopy(row.tool);
    const tally = new Tally({ ...observer.labels, method: "tools/call", tool });
    this.#seat(observer, tally, standing);
    observer.tools.set(tool, tally);
    return tally;
  }

  *[Symbol.iterator](): Generator<Tally> {
    for (const servers of this.#services.values())
      for (const sides of servers.values())
        for (const { methods, tools } of sides.values()) {
          yield* methods.values();
          yield* tools.values();
        }
  }

  forgetIdle(nowMs: number): void {
    for (const [service, servers] of this.#services) {
      for (const [server, sides] of servers) {
        for (const [side, observer] of sides) {
          for (const tallies of [observer.methods, observer.tools])
            for (const [name, tally] of tallies) {
              if (nowMs - tally.usedAtMs < IDLE_MS) continue;
              this.#unseat(observer, tally);
              tallies.delete(name);
            }
          if (observer.methods.size + observer.tools.size > 0) continue;
          sides.delete(side);
          this.#observerCount--;
        }
        if (sides.size === 0) servers.delete(server);
      }
      if (servers.size === 0) this.#services.delete(service);
    }
  }

  #observer({ service, server: named, side }: Row): Observer {
    // Other SDKs seldom record the server's name.
    const server = named === "" && side === "server" ? service : named;
    const known = this.#services.get(service)?.get(server)?.get(side);
    if (known) return known;
    if (this.#observerCount < MAX_OBSERVERS && Math.max(service.length, server.length) <= MAX_LABEL_CHARS)
      return this.#add(ownCopy(service), ownCopy(server), side);
    return this.#services.get(OTHER)?.get(OTHER)?.get(side) ?? this.#add(OTHER, OTHER, side);
  }

  #add(service: string, server: string, side: string): Observer {
    const servers = this.#services.get(service) ?? new Map<string, Map<string, Observer>>();
    const sides = servers.get(server) ?? new Map<string, Observer>();
    const observer = {
      labels: { side, service, server },
      methods: new Map(),
      tools: new Map(),
      taken: noneTaken(),
    };
    this.#services.set(service, servers.set(server, sides.set(side, observer)));
    this.#observerCount++;
    return observer;
  }

  #hasRoom(observer: Observer, standing: Standing): boolean {
    const { each, all } = ALLOWANCES[standing];
    return observer.taken[standing] < each && this.#taken[standing] < all;
  }

  #seat(observer: Observer, tally: Tally, standing: Standing): void {
    if (!this.#hasRoom(observer, standing)) return;
    this.#unseat(observer, tally);
    tally.standing = standing;
    observer.taken[standing]++;
    this.#taken[standing]++;
  }

  #unseat(observer: Observer, { standing }: Tally): void {
    if (!standing) return;
    observer.taken[standing]--;
    this.#taken[standing]--;
  }
}

function methodTally(observer: Observer, method: string): Tally {
  let tally = observer.methods.get(method);
  if (!tally) {
    tally = new Tally({ ...observer.labels, method, tool: method === "tools/call" ? OTHER : "" });
    observer.methods.set(method, tally);
  }
  return tally;
}

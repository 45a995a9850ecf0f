import type { CaptureLevel, DecisionSource, Effect } from "@tooltrail/record";

export type { CaptureLevel };

export interface ToolCapture {
  /** Default: `fields`. */
  arguments?: CaptureLevel;
  /** Default: `shape`. */
  results?: CaptureLevel;
  /** Levels for single fields of the arguments and the result, by dotted path. */
  fields?: Record<string, CaptureLevel>;
}

export interface CaptureOptions extends ToolCapture {
  /** Everything but tool calls: prompts, resources, sampling, elicitation. Default: `shape`. */
  messages?: CaptureLevel;
  /** Settings for single tools, by name. */
  tools?: Record<string, ToolCapture>;
}

export interface PolicyOptions {
  files: readonly string[];
  /** Which rule wins when several match. Default: `priority`. */
  strategy?: "priority" | "deny_overrides" | "allow_overrides" | "most_specific";
  /** Lets the rules decide for callers that have no verified or local identity. */
  allowAnonymous?: boolean;
}

/** What the MCP SDK's token verifier returned. */
export interface AuthInfo {
  clientId?: string;
  scopes?: readonly string[];
  extra?: Record<string, unknown>;
}

export interface Principal {
  user?: string | undefined;
  agent?: string | undefined;
  tenant?: string | undefined;
}

/** The part of pino's interface that is used. */
export interface Logger {
  info(fields: Record<string, unknown>, message: string): void;
  warn?(fields: Record<string, unknown>, message: string): void;
}

export interface TrailOptions {
  /** Default: `OTEL_SERVICE_NAME`, or the name in the program's package.json. */
  service?: string | undefined;
  /** Default: the version in the program's package.json. */
  version?: string | undefined;
  /** Default: `TOOLTRAIL_ENVIRONMENT`. */
  environment?: string | undefined;
  /** The agent behind the calls that this process makes, or serves over stdio. Default: `TOOLTRAIL_AGENT`. */
  agent?: string | undefined;
  /** A policy file, which then decides every tool call. */
  policy?: string | PolicyOptions | undefined;
  /** Reads the caller from a verified token, where the usual claim names do not fit. */
  identify?(authInfo: AuthInfo): Principal | undefined;
  capture?: CaptureOptions;
  /** What to mask besides the built-in classes. */
  masking?: { patterns?: { class: string; pattern: RegExp }[]; keys?: Record<string, string> };
  /** Gets one masked line for each call. `"stderr"` writes them as JSON. */
  logger?: Logger | "stderr";
  /** Refuses a tool call unless its start is in the journal (`true`) or at the collector. */
  strict?: boolean | "collector";
  /** Default: 1 GiB, for all producers that share the state folder. */
  journal?: { maxBytes?: number };
  /** Default: `TOOLTRAIL_HOME`, or `~/.tooltrail`. */
  home?: string | undefined;
  /** Default: `TOOLTRAIL_URL`, or the collector that `tooltrail up` runs. */
  url?: string | undefined;
  /** Default: `TOOLTRAIL_INGEST_KEY`. */
  ingestKey?: string | undefined;
  /** Default: `TOOLTRAIL_MASK_KEY`, or the key in the state folder. */
  maskKey?: string | undefined;
}

export interface Decision {
  effect: Exclude<Effect, "none">;
  rule?: string;
  /** Masked like error text. */
  reason?: string;
  /** Default: `application`. */
  source?: DecisionSource;
  policy?: string;
  /** Pass false if the call goes ahead whatever the effect. */
  enforced?: boolean;
}

/** An `McpServer`, a `Server`, a `Client`, a transport or a token verifier, of SDK v1 or v2. */
export type Instrumentable =
  | { connect(...parameters: never[]): unknown }
  | { send(...parameters: never[]): unknown; start(): unknown }
  | { verifyAccessToken(...parameters: never[]): unknown };

export type FetchHandler = (request: Request, ...rest: never[]) => Response | Promise<Response>;

/** Its first two parameters are Node's `IncomingMessage` and `ServerResponse`. */
export type NodeMiddleware = (request: object, response: object, next: () => void) => void;

export interface Trail {
  /**
   * Records every message of the target, which is patched in place and returned.
   * With `policy: false` the trail's policy does not apply to it.
   */
  instrument<Target extends Instrumentable>(target: Target, options?: { policy?: boolean }): Target;
  /** Wraps a fetch handler, to record requests that are refused before they reach the server. */
  instrumentFetch<Handler extends FetchHandler>(handler: Handler): Handler;
  /** The same for Node's HTTP server and Express. Put it ahead of authentication. */
  middleware(): NodeMiddleware;
  /** In a handler or in middleware: puts the application's own decision on the call's record. It refuses nothing. */
  recordDecision(decision: Decision): void;
  /** In a handler: its call, for work that leaves its async context, as in a shared queue. */
  currentCall(): { id: string; recordDecision(decision: Decision): void } | undefined;
  /** Runs `work` as one named span, so that the calls made in it form one chain. */
  chain<Result>(name: string, work: () => Result | Promise<Result>): Promise<Result>;
  /** True once the collector has everything recorded so far. Never rejects. */
  flush(options?: { timeoutMs?: number }): Promise<boolean>;
  /** Flushes and lets go of files and sockets. Exit needs no call to it. */
  shutdown(): Promise<void>;
}

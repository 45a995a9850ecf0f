import { unescape as unescapeQuery } from "node:querystring";
import type { BaseLogger } from "pino";
import { StartupError } from "../startup-error.ts";

const TIMEOUT_MS = 10_000;
const RETRY_MS = 5000;
const CLOSING_MS = 2000;

/** Posts signed notes to someone who keeps them. While it is down, only the latest on each subject waits. */
export class Webhook {
  readonly #url: URL;
  readonly #headers: Record<string, string> = { "content-type": "text/plain; charset=utf-8" };
  readonly #logger: Pick<BaseLogger, "warn">;
  readonly #waiting = new Map<string, string>();
  readonly #closing = new AbortController();
  #sending: Promise<void> | undefined;
  #retry: NodeJS.Timeout | undefined;
  #failing = false;

  constructor(url: string, logger: Pick<BaseLogger, "warn">) {
    if (!/^https?:$/.test(URL.parse(url)?.protocol ?? ""))
      throw new StartupError("The checkpoint webhook must be an http or https address.");
    this.#url = new URL(url);
    this.#logger = logger;
    const { username, password } = this.#url;
    if (username || password)
      this.#headers.authorization = `Basic ${Buffer.from(unescapeQuery(`${username}:${password}`)).toString("base64")}`;
    this.#url.username = "";
    this.#url.password = "";
  }

  post(subject: string, note: string): void {
    this.#waiting.set(subject, note);
    this.#flush();
  }

  async close(): Promise<void> {
    const deadline = setTimeout(() => this.#closing.abort(), CLOSING_MS);
    this.#flush();
    await this.#sending;
    clearTimeout(deadline);
    clearTimeout(this.#retry);
  }

  #flush(): void {
    clearTimeout(this.#retry);
    this.#sending ??= this.#sendWaiting().finally(() => {
      this.#sending = undefined;
      if (this.#waiting.size > 0) this.#retry = setTimeout(() => this.#flush(), RETRY_MS).unref();
    });
  }

  async #sendWaiting(): Promise<void> {
    try {
      for (const [subject, body] of this.#waiting) {
        const signal = AbortSignal.any([this.#closing.signal, AbortSignal.timeout(TIMEOUT_MS)]);
        const answer = await fetch(this.#url, {
          method: "POST",
          headers: this.#headers,
          body,
          redirect: "manual",
          signal,
        });
        await answer.body?.cancel();
        if (!answer.ok) throw new Error(`status ${answer.status}`);
        const latest = this.#waiting.get(subject) ?? body;
        this.#waiting.delete(subject);
        // Put last, where this loop still finds it.
        if (latest !== body) this.#waiting.set(subject, latest);
      }
      this.#failing = false;
    } catch (error) {
      if (!this.#failing)
        this.#logger.warn({ cause: String(error) }, "The checkpoint webhook fails. It is tried again.");
      this.#failing = true;
    }
  }
}

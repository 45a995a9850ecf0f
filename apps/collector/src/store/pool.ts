import { EngineError } from "./engine.ts";

/** Lends each connection to one task at a time, first come first served. */
export class Pool<Connection> {
  readonly #idle: Connection[];
  readonly #size: number;
  readonly #maxWaiting: number;
  readonly #waiting: ((connection: Connection) => void)[] = [];

  constructor(connections: readonly Connection[], maxWaiting: number) {
    this.#idle = [...connections];
    this.#size = connections.length;
    this.#maxWaiting = maxWaiting;
  }

  async use<Result>(task: (connection: Connection) => Promise<Result>): Promise<Result> {
    if (this.#waiting.length >= this.#maxWaiting)
      throw new EngineError("busy", "Too many queries are waiting");
    const connection = await this.#take();
    try {
      return await task(connection);
    } catch (error) {
      throw EngineError.from(error);
    } finally {
      const next = this.#waiting.shift();
      if (next) next(connection);
      else this.#idle.push(connection);
    }
  }

  /** Waits for the tasks already given, and takes every connection back for good. */
  drain(): Promise<Connection[]> {
    return Promise.all(Array.from({ length: this.#size }, () => this.#take()));
  }

  async #take(): Promise<Connection> {
    return this.#idle.pop() ?? new Promise<Connection>((resolve) => this.#waiting.push(resolve));
  }
}

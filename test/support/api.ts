import type { Call, CallPage, Chain } from "@tooltrail/record/api";
import { poll } from "./poll.ts";

/** A client of a collector's query API. */
export class Api {
  readonly url: string;
  readonly token: string;

  constructor(url: string, token: string) {
    this.url = url;
    this.token = token;
  }

  /** `path` follows /api/v1/. Throws unless the answer is a success. */
  async get<Answer>(path: string): Promise<Answer> {
    const response = await fetch(`${this.url}/api/v1/${path}`, {
      headers: { authorization: `Bearer ${this.token}` },
    });
    if (!response.ok) throw new Error(`GET ${path} answered ${response.status}: ${await response.text()}`);
    return (await response.json()) as Answer;
  }

  /** Every page of the calls that match, newest first. */
  async calls(filter: Record<string, string> = {}): Promise<Call[]> {
    const calls: Call[] = [];
    const query = new URLSearchParams({ limit: "1000", ...filter });
    for (;;) {
      const page = await this.get<CallPage>(`calls?${query}`);
      calls.push(...page.calls);
      if (page.nextCursor === null) return calls;
      query.set("cursor", page.nextCursor);
    }
  }

  /** Waits until at least `count` calls match. */
  awaitCalls(filter: Record<string, string>, count = 1): Promise<Call[]> {
    return poll(`${count} calls matching ${JSON.stringify(filter)}`, async () => {
      const calls = await this.calls(filter);
      return calls.length >= count && calls;
    });
  }

  chain(id: string): Promise<Chain> {
    return this.get(`chains/${id}`);
  }
}

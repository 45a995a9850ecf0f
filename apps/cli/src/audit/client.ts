import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Values } from "@tooltrail/collector/config";
import { readConnection, stateFolder } from "@tooltrail/instrumentation/local";
import { CommandError, EXIT } from "../exit.ts";
import { isRunning } from "../up/announce.ts";

/** Calls a route under the base that `connect` was given. */
export type AuditApi = <Answer>(
  method: "GET" | "POST" | "DELETE",
  path: string,
  body?: object,
) => Promise<Answer>;

const refusal = (message: string, cause?: unknown): CommandError =>
  new CommandError(EXIT.wrongInput, message, { cause });

export const remoteUrl = (): string | undefined =>
  process.env.TOOLTRAIL_URL?.trim().replace(/\/+$/, "") || undefined;

export async function locate(givenToken: string | undefined): Promise<{ url: string; token: string }> {
  const url = remoteUrl();
  if (url) {
    if (!givenToken)
      throw refusal("TOOLTRAIL_URL is set, so give that collector's token as TOOLTRAIL_TOKEN.");
    return { url, token: givenToken };
  }
  const home = stateFolder();
  const connection = readConnection(home);
  // Whatever has taken a stopped collector's port must not get the token.
  if (!connection || !(await isRunning(connection)))
    throw refusal('No collector is running. Start one with "tooltrail up", or set TOOLTRAIL_URL.');
  try {
    return {
      url: connection.url,
      token: givenToken ?? readFileSync(join(home, "admin-token"), "utf8").trim(),
    };
  } catch (cause) {
    throw refusal(`There is no admin token in ${home}. Give it as TOOLTRAIL_TOKEN.`, cause);
  }
}

export async function connect(values: Values, base = "/api/v1/audit/"): Promise<AuditApi> {
  const { url, token } = await locate(values.token);
  return async <Answer>(method: string, path: string, body?: object) => {
    const headers = { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/json" }) };
    const workspace = values.workspace
      ? `${path.includes("?") ? "&" : "?"}workspace=${values.workspace}`
      : "";
    let response: Response;
    let answer: Answer & { error?: string };
    try {
      response = await fetch(`${url}${base}${path}${workspace}`, {
        method,
        headers,
        body: JSON.stringify(body),
        redirect: "error",
      });
      answer = (await response.json()) as typeof answer;
    } catch (cause) {
      throw refusal(
        `No Tooltrail API answers at ${url}. Check the address, and that the collector runs.`,
        cause,
      );
    }
    if (!response.ok) throw refusal(answer.error ?? `The collector answered with ${response.status}.`);
    return answer;
  };
}

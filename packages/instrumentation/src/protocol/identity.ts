import { userInfo } from "node:os";
import type { Masker } from "@tooltrail/masking";
import { isObject, type JsonObject, listOf, objectOf, textOf } from "../json.ts";
import type { RecordedIdentity } from "../records.ts";
import { environmentSetting } from "../state-folder.ts";
import type { Principal, TrailOptions } from "../types.ts";
import { errorCode, warnOnce } from "../warn.ts";

const MAX_ID_CHARS = 512;
const MAX_SCOPES = 128;

const NOBODY: RecordedIdentity = {
  user: "",
  agent: "",
  tenant: "",
  clientId: "",
  scopes: [],
  assurance: "none",
};

function operatingSystemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // Containers often run under an id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

function firstText(claims: Readonly<JsonObject>, ...names: string[]): string {
  for (const name of names) {
    const value = textOf(claims[name]);
    if (value !== "") return value;
  }
  return "";
}

/** Who made a call. Nothing here reads arguments, `_meta` or baggage. */
export class Identities {
  readonly local: RecordedIdentity;
  readonly #masker: Masker;
  readonly #identify: TrailOptions["identify"];

  constructor(
    masker: Masker,
    { agent = environmentSetting("TOOLTRAIL_AGENT") ?? "", identify }: TrailOptions,
  ) {
    this.#masker = masker;
    this.#identify = identify;
    this.local = { ...NOBODY, user: operatingSystemUser(), agent, assurance: "local" };
  }

  /** A caller over the network who showed no token, and has at most the name that its client gave. */
  unverified(clientName: string): RecordedIdentity {
    return clientName === "" ? NOBODY : { ...NOBODY, agent: clientName, assurance: "claimed" };
  }

  verified(authInfo: JsonObject): RecordedIdentity {
    const extra = objectOf(authInfo.extra);
    const claims = isObject(extra.claims) ? { ...extra.claims, ...extra } : extra;
    const mapped = this.#map(authInfo);
    const keep = (value: unknown): string => {
      const text = textOf(value);
      // Some verifiers use the bearer token itself as the caller's id.
      return text !== "" && text === authInfo.token
        ? this.#masker.token("secret", text)
        : text.slice(0, MAX_ID_CHARS);
    };
    return {
      user: keep(
        mapped?.user ?? firstText(claims, "sub", "userId", "user_id", "user", "preferred_username", "email"),
      ),
      agent: keep(
        mapped?.agent ??
          (firstText(claims, "agent_id", "agentId") || textOf(objectOf(claims.act).sub) || authInfo.clientId),
      ),
      tenant: keep(mapped?.tenant ?? firstText(claims, "tenant", "tenantId", "tenant_id", "tid", "org_id")),
      clientId: keep(authInfo.clientId),
      scopes: listOf(authInfo.scopes).slice(0, MAX_SCOPES).map(keep),
      assurance: "verified",
    };
  }

  #map(authInfo: JsonObject): Principal | undefined {
    try {
      return this.#identify?.(authInfo);
    } catch (error) {
      warnOnce(
        "identify",
        `the identify option threw (${errorCode(error)}), so such callers have only a client id. Make it return for every token.`,
      );
      // The usual claims could name an agent that the mapper would not have.
      return { user: "", agent: "", tenant: "" };
    }
  }
}

/** Tells callers apart, for state that must not pass from one to another. */
export function callerKey({ assurance, tenant, user, agent }: RecordedIdentity): string {
  return `${assurance}\n${tenant}\n${user}\n${agent}`;
}

import { randomBytes } from "node:crypto";
import {
  type AuthInfo,
  OAuthError,
  OAuthErrorCode,
  type OAuthTokenVerifier,
} from "@modelcontextprotocol/server";

const LIFETIME_SECONDS = 3600;

/** Stands in for an authorization server. The trail reads `agent_id`, `sub` and `tenant` from `extra`. */
export function issueToken(agent: string, user?: string): AuthInfo {
  return {
    token: randomBytes(32).toString("base64url"),
    clientId: agent,
    scopes: ["tools"],
    expiresAt: Math.floor(Date.now() / 1000) + LIFETIME_SECONDS,
    extra: { agent_id: agent, sub: user, tenant: "example" },
  };
}

/** Accepts the tokens in a JSON list made by `issueToken`. */
export function verifierOf(issuedJson: string): OAuthTokenVerifier {
  const issued = new Map((JSON.parse(issuedJson) as AuthInfo[]).map((grant) => [grant.token, grant]));
  return {
    async verifyAccessToken(token) {
      const grant = issued.get(token);
      if (!grant) throw new OAuthError(OAuthErrorCode.InvalidToken, "The token is unknown or revoked.");
      return grant;
    },
  };
}

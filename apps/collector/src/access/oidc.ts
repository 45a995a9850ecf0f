import type { Configuration } from "openid-client";
import { z } from "zod";
import type { OidcOptions } from "../options.ts";

const DEFAULT_SCOPES = ["openid", "profile", "email"];
const TIMEOUT_SECONDS = 10;
const MAX_NAME_CHARS = 200;

/** What the browser keeps between leaving for the provider and coming back. */
export const flowSchema = z.object({ state: z.string(), nonce: z.string(), verifier: z.string() });
type Flow = z.infer<typeof flowSchema>;

/** Providers give a lone group as text. */
const groupsSchema = z.union([z.array(z.string()), z.string().transform((group) => [group])]).catch([]);

/** The authorization code flow, with PKCE. The provider is first contacted when someone signs in. */
export class OidcClient {
  readonly #options: OidcOptions;
  #configuration: Promise<Configuration> | undefined;

  constructor(options: OidcOptions) {
    this.#options = options;
  }

  async start(redirectUri: string): Promise<{ url: URL; flow: Flow }> {
    const client = await import("openid-client");
    const configuration = await this.#discover();
    const flow = {
      state: client.randomState(),
      nonce: client.randomNonce(),
      verifier: client.randomPKCECodeVerifier(),
    };
    // Some providers give groups only for this scope, and others refuse a scope that they do not know.
    const offered =
      configuration.serverMetadata().scopes_supported?.filter((scope) => scope === "groups") ?? [];
    const scopes = this.#options.scopes ?? [...DEFAULT_SCOPES, ...offered];
    const url = client.buildAuthorizationUrl(configuration, {
      redirect_uri: redirectUri,
      scope: [...new Set(["openid", ...scopes])].join(" "),
      state: flow.state,
      nonce: flow.nonce,
      code_challenge: await client.calculatePKCECodeChallenge(flow.verifier),
      code_challenge_method: "S256",
    });
    return { url, flow };
  }

  async finish(callback: URL, flow: Flow): Promise<{ subject: string; name: string; groups: string[] }> {
    const client = await import("openid-client");
    const configuration = await this.#discover();
    const tokens = await client.authorizationCodeGrant(configuration, callback, {
      expectedState: flow.state,
      expectedNonce: flow.nonce,
      pkceCodeVerifier: flow.verifier,
    });
    const idClaims = tokens.claims();
    if (!idClaims) throw new Error("The provider gave no ID token");
    const { groupsClaim = "groups" } = this.#options;
    const asksAgain = !(groupsClaim in idClaims) && configuration.serverMetadata().userinfo_endpoint;
    const claims: Record<string, unknown> = {
      ...(asksAgain && (await client.fetchUserInfo(configuration, tokens.access_token, idClaims.sub))),
      ...idClaims,
    };
    const name = [claims.email, claims.preferred_username, claims.name].find(
      (each) => each && typeof each === "string",
    );
    return {
      subject: idClaims.sub,
      name: String(name ?? idClaims.sub).slice(0, MAX_NAME_CHARS),
      groups: groupsSchema.parse(claims[groupsClaim]),
    };
  }

  async #discover(): Promise<Configuration> {
    const client = await import("openid-client");
    const { issuer, clientId, clientSecret } = this.#options;
    const server = new URL(issuer);
    const authentication = clientSecret ? client.ClientSecretBasic(clientSecret) : client.None();
    // The settings allow plain HTTP on loopback only.
    const insecure = server.protocol === "http:" ? [client.allowInsecureRequests] : [];
    const execute = [client.enableNonRepudiationChecks, ...insecure];
    this.#configuration ??= client
      .discovery(server, clientId, undefined, authentication, { execute, timeout: TIMEOUT_SECONDS })
      .catch((error: unknown) => {
        this.#configuration = undefined;
        throw error;
      });
    return this.#configuration;
  }
}

import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import type { Page } from "playwright-core";

const CLIENT_ID = "tooltrail";
const FORM =
  '<!doctype html><form method="post"><input name="login" aria-label="Login"><button>Continue</button></form>';

export interface TestProvider {
  /** The collector's settings for it. */
  env: Record<string, string>;
  /** Lets it send browsers back to the collector at this address. Call it once, before signing in. */
  admit(collectorUrl: string): void;
  close(): Promise<void>;
}

/** A real OpenID provider on loopback. As `localhost`, it is another site than a collector on 127.0.0.1. */
export async function startProvider(groupsByLogin: Record<string, string[]>): Promise<TestProvider> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://localhost:${(server.address() as AddressInfo).port}`;
  const clientSecret = randomBytes(24).toString("hex");

  function admit(collectorUrl: string): void {
    const provider = new Provider(issuer, {
      clients: [
        {
          client_id: CLIENT_ID,
          client_secret: clientSecret,
          redirect_uris: [`${collectorUrl}/api/v1/oidc/callback`],
        },
      ],
      claims: { email: ["email"], profile: ["name"], groups: ["groups"] },
      cookies: { keys: [randomBytes(24).toString("hex")] },
      jwks: {
        keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })],
      },
      pkce: { required: () => true },
      // Its own pages load fonts from the internet.
      features: { devInteractions: { enabled: false } },
      renderError(context, { error }) {
        context.body = error;
      },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_context, sub) => ({
        accountId: sub,
        claims: () => ({ sub, email: `${sub}@example.com`, groups: groupsByLogin[sub] }),
      }),
    });
    const answer = provider.callback();
    server.on("request", async (request, response) => {
      if (!request.url?.startsWith("/interaction/")) return answer(request, response);
      if (request.method === "GET") return response.setHeader("content-type", "text/html").end(FORM);
      const accountId = new URLSearchParams(await text(request)).get("login") ?? "";
      if (!(accountId in groupsByLogin))
        return provider.interactionFinished(request, response, { error: "access_denied" });
      const grant = new provider.Grant({ accountId, clientId: CLIENT_ID });
      grant.addOIDCScope("openid profile email groups");
      const result = { login: { accountId }, consent: { grantId: await grant.save() } };
      return provider.interactionFinished(request, response, result);
    });
  }

  return {
    env: {
      TOOLTRAIL_OIDC_ISSUER: issuer,
      TOOLTRAIL_OIDC_CLIENT_ID: CLIENT_ID,
      TOOLTRAIL_OIDC_CLIENT_SECRET: clientSecret,
    },
    admit,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

/** From the dashboard's sign-in page, through the provider's form. */
export async function signInAs(page: Page, login: string): Promise<void> {
  await page.getByRole("link", { name: /single sign-on/i }).click();
  await page.getByLabel("Login").fill(login);
  await page.getByRole("button", { name: "Continue" }).click();
}

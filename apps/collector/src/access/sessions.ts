import { Signer } from "@fastify/cookie";
import { z } from "zod";

/** Who proved what. Their roles are looked up anew for each request. */
const holderSchema = z.discriminatedUnion("method", [
  z.object({ method: z.enum(["link", "admin_token"]) }),
  z.object({ method: z.literal("api_token"), digest: z.string() }),
  z.object({ method: z.literal("oidc"), subject: z.string(), name: z.string(), groups: z.array(z.string()) }),
]);
export type Holder = z.infer<typeof holderSchema>;

export const sessionCookieSchema = z.object({ id: z.string(), holder: holderSchema });

/** Values that a browser keeps for a time and cannot alter. Every replica with the key accepts them. */
export class SignedCookie<Value> {
  readonly name: string;
  readonly lifetimeSeconds: number;
  readonly #signer: Signer;
  readonly #schema: z.ZodType<{ value: Value; untilMs: number }>;

  constructor(name: string, lifetimeSeconds: number, key: string, value: z.ZodType<Value>) {
    this.name = name;
    this.lifetimeSeconds = lifetimeSeconds;
    this.#signer = new Signer(key);
    this.#schema = z.object({ value, untilMs: z.number() });
  }

  sign(value: Value): string {
    const text = JSON.stringify({ value, untilMs: Date.now() + this.lifetimeSeconds * 1000 });
    return this.#signer.sign(Buffer.from(text).toString("base64url"));
  }

  read(cookies: Record<string, string | undefined>): Value | undefined {
    const { value: text } = this.#signer.unsign(cookies[this.name] ?? "");
    if (!text) return undefined;
    const { data } = this.#schema.safeParse(JSON.parse(Buffer.from(text, "base64url").toString()));
    return data && data.untilMs > Date.now() ? data.value : undefined;
  }
}

import { type AddressInfo, isIPv6 } from "node:net";
import type { FastifyInstance } from "fastify";
import { isWildcard } from "../access/origin.ts";
import { StartupError } from "../startup-error.ts";

/** Returns the URL at which this machine reaches the server. */
export async function listen(
  app: FastifyInstance,
  host: string,
  port: number,
  scheme: string,
): Promise<string> {
  await app.ready();
  try {
    await app.listen({ host, port });
  } catch (cause) {
    throw new StartupError(explain(cause as NodeJS.ErrnoException, host, port), { cause });
  }
  const name = isWildcard(host) ? "127.0.0.1" : isIPv6(host) ? `[${host}]` : host;
  return `${scheme}://${name}:${(app.server.address() as AddressInfo).port}`;
}

function explain({ code }: NodeJS.ErrnoException, host: string, port: number): string {
  if (code === "EADDRINUSE")
    return `Port ${port} is already in use on ${host}. Stop the program that holds it, or choose another with --port.`;
  if (code === "EACCES")
    return `This user may not listen on port ${port}. Choose one above 1023 with --port.`;
  return `Cannot listen on ${host}, port ${port} (${code}). Give an address of this machine and a port up to 65535.`;
}

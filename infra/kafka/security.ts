import { randomBytes } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { run } from "./jars.ts";

/** Made afresh for each cluster. Certificates and keys are PEM text. */
export interface Credentials {
  /** The brokers' certificate, which signs itself. */
  ca: string;
  /** A client certificate that the brokers trust, and its key. */
  cert: string;
  key: string;
  /** For PLAIN and both kinds of SCRAM. */
  username: string;
  password: string;
}

export interface Security {
  credentials: Credentials;
  properties: Record<string, string>;
  formatFlags: string[];
}

export async function createSecurity(folder: string): Promise<Security> {
  const [broker, client] = await Promise.all([selfSigned(folder, "broker"), selfSigned(folder, "client")]);
  const keyStore = join(folder, "broker.pem");
  await writeFile(keyStore, broker.key + broker.cert, { mode: 0o600 });
  const username = "tooltrail";
  const password = randomBytes(16).toString("hex");
  const jaas = (mechanism: string): string => `listener.name.sasl_ssl.${mechanism}.sasl.jaas.config`;
  const scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;";
  return {
    credentials: { ca: broker.cert, ...client, username, password },
    properties: {
      "ssl.keystore.type": "PEM",
      "ssl.keystore.location": keyStore,
      "ssl.truststore.type": "PEM",
      "ssl.truststore.location": join(folder, "client.crt"),
      "listener.name.ssl.ssl.client.auth": "required",
      "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
      [jaas("plain")]:
        `org.apache.kafka.common.security.plain.PlainLoginModule required user_${username}="${password}";`,
      [jaas("scram-sha-256")]: scram,
      [jaas("scram-sha-512")]: scram,
    },
    formatFlags: [256, 512].flatMap((bits) => [
      "--add-scram",
      `SCRAM-SHA-${bits}=[name=${username},password=${password}]`,
    ]),
  };
}

async function selfSigned(folder: string, name: string): Promise<{ cert: string; key: string }> {
  const [cert, key] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
  const request = `req -x509 -newkey rsa:2048 -nodes -days 7 -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1`;
  await run("openssl", [...request.split(" "), "-out", cert, "-keyout", key]);
  return { cert: await readFile(cert, "utf8"), key: await readFile(key, "utf8") };
}

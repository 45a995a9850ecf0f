import { CONFIG_VARIABLE, fromEnvironment } from "./environment.ts";
import { ConfigError, type Given, readText } from "./given.ts";
import { type SettingKey, SPELLINGS, type Values } from "./settings.ts";

export interface ConfigSources {
  /** A YAML or JSON file. By default the one that `TOOLTRAIL_CONFIG` names, if any. */
  file?: string | undefined;
  environment: NodeJS.ProcessEnv;
  /** By flag, such as `--port`. */
  flags?: Readonly<Record<string, string | undefined>>;
}

export interface Config {
  values: Values;
  /** Where each value was given. */
  places: Partial<Record<SettingKey, string>>;
  warnings: string[];
}

/** Settings that mean nothing without certain others. */
const NEEDS: [dependents: RegExp, needed: SettingKey[]][] = [
  [/^kafka\./, ["kafka.brokers"]],
  [/^kafka\.sasl/, ["kafka.saslMechanism", "kafka.saslUsername", "kafka.saslPassword"]],
  [/^kafka\.tls(Cert|Key)/, ["kafka.tlsCert", "kafka.tlsKey"]],
  // Not the password, which is among the generated secrets and so may be in any shell.
  [/^clickhouse\.(?!password)/, ["clickhouse.url"]],
  [/^ledger\.previous/, ["ledger.signingKey"]],
  [/^oidc\./, ["oidc.issuer", "oidc.clientId"]],
  [/^tls\./, ["tls.cert", "tls.key"]],
  [/^forward\./, ["forward.url"]],
];

const DISTINCT_SECRETS = [
  "token",
  "ingestKey",
  "maskKey",
  "metricsToken",
  "accessKey",
  "ledger.signingKey",
] as const;

/** Reads the file, the environment and the flags, of which the later wins. Throws ConfigError. */
export async function loadConfig({ environment, flags = {}, ...sources }: ConfigSources): Promise<Config> {
  const file = sources.file ?? (environment[CONFIG_VARIABLE]?.trim() || undefined);
  const warnings: string[] = [];
  const layers = [
    file === undefined ? [] : (await import("./file.ts")).fromFile(file),
    fromEnvironment(environment, warnings),
    SPELLINGS.flatMap((spelling) => {
      const { flag, flagAllowed, variable } = spelling;
      const text = flags[flag];
      if (text === undefined) return [];
      if (flagAllowed) return [{ spelling, text: text.trim(), place: flag }];
      throw new ConfigError(
        `${flag} would show a secret to everyone on this machine. Use ${flag}-file or ${variable}.`,
      );
    }),
  ];
  const winners = [...new Map(layers.flatMap((layer) => [...byKey(layer)]))];
  const config: Config = {
    values: Object.fromEntries(winners.map(([key, given]) => [key, parse(given)])),
    places: Object.fromEntries(winners.map(([key, { place }]) => [key, place])),
    warnings,
  };
  checkTogether(config);
  return config;
}

function byKey(layer: Given[]): Map<SettingKey, Given> {
  const found = new Map<SettingKey, Given>();
  for (const given of layer) {
    const earlier = found.get(given.spelling.key);
    if (earlier) throw new ConfigError(`${given.place} is already given by ${earlier.place}. Remove one.`);
    found.set(given.spelling.key, given);
  }
  return found;
}

function parse({ spelling: { setting, inFile }, text, place }: Given): unknown {
  const subject = inFile ? `${place} names a file that` : place;
  const value = setting.kind.parse(inFile ? readText(text, subject).trim() : text);
  if (value !== undefined) return value;
  throw new ConfigError(`${subject} must ${inFile ? "hold" : "be"} ${setting.kind.expected}.`);
}

/** As a setting is named in a message that asks for it. */
export function bothNames(key: SettingKey): string {
  return `${key} (${SPELLINGS.find((each) => each.key === key)?.variable})`;
}

function checkTogether({ values, places }: Config): void {
  for (const [dependents, needed] of NEEDS) {
    const place = Object.entries(places).find(([key]) => dependents.test(key))?.[1];
    const missing = needed.find((key) => !(key in values));
    if (place && missing)
      throw new ConfigError(`${place} needs ${bothNames(missing)}. Give that too, or remove it.`);
  }
  const certificate = places["kafka.tlsCa"] ?? places["kafka.tlsCert"];
  if (certificate && values["kafka.tls"] === false)
    throw new ConfigError(`${certificate} is given, but ${places["kafka.tls"]} is false. Remove one.`);
  for (const key of DISTINCT_SECRETS) {
    const first = DISTINCT_SECRETS.find((other) => values[other] === values[key]);
    if (key in values && first && first !== key)
      throw new ConfigError(`${places[key]} is the same as ${places[first]}. Give each a secret of its own.`);
  }
}

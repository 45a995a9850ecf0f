import { ConfigError, type Given } from "./given.ts";
import { SPELLINGS } from "./settings.ts";
import { cureFor, nearest } from "./suggest.ts";

const PREFIX = "TOOLTRAIL_";
export const CONFIG_VARIABLE = "TOOLTRAIL_CONFIG";

/** Read by the library or by other commands, often in the same shell. */
const READ_ELSEWHERE = [
  "TOOLTRAIL_URL",
  "TOOLTRAIL_HOME",
  "TOOLTRAIL_AGENT",
  "TOOLTRAIL_ENVIRONMENT",
  CONFIG_VARIABLE,
];

const KNOWN = [...SPELLINGS.map(({ variable }) => variable), ...READ_ELSEWHERE].map((name) =>
  name.slice(PREFIX.length),
);
const IN_A_SECTION = /^(KAFKA|CLICKHOUSE|LEDGER|OIDC|TLS|FORWARD|LIMITS)(_|$)/i;

/** Kubernetes sets these in every pod for each Service whose name begins with `tooltrail`. */
function describesService(name: string, value: string): boolean {
  return (
    /_(SERVICE_(HOST|PORT)|PORT_\d+_)/.test(name) || (name.endsWith("_PORT") && value.startsWith("tcp://"))
  );
}

/** A variable that resembles no setting may be some other program's, so it gets only a warning. */
export function fromEnvironment(environment: NodeJS.ProcessEnv, warnings: string[]): Given[] {
  return Object.entries(environment).flatMap(([name, value = ""]) => {
    const text = value.trim();
    if (!name.toUpperCase().startsWith(PREFIX) || text === "") return [];
    if (READ_ELSEWHERE.includes(name) || describesService(name, text)) return [];
    const spelling = SPELLINGS.find(({ variable }) => variable === name);
    if (spelling) return [{ spelling, text, place: name }];

    const rest = name.slice(PREFIX.length);
    const near = nearest(rest, KNOWN);
    const problem = `${name} is not a setting. ${cureFor(near && PREFIX + near)}`;
    if (near || IN_A_SECTION.test(rest)) throw new ConfigError(problem);
    warnings.push(problem);
    return [];
  });
}

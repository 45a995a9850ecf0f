import { isIP } from "node:net";
import { ACCESS_ROLES, EVERY_WORKSPACE, workspaceOfIngestKey } from "@tooltrail/record";
import type { NewGroupRole } from "@tooltrail/record/api";
import { isLoopback } from "../access/origin.ts";

/** How one kind of setting is read from text. */
export interface Kind<Value = unknown> {
  /** Completes "It must be …". */
  expected: string;
  /** Undefined for text that is not of this kind. */
  parse(text: string): Value | undefined;
  /** What else it may be written as in a file. */
  shape?: "list" | "map" | undefined;
}

const matching = (expected: string, pattern: RegExp): Kind<string> => ({
  expected,
  parse: (text) => (pattern.test(text) ? text : undefined),
});

export const text = matching("one line of text without control characters", /^\P{Cc}+$/u);
export const pem = matching("PEM text, which has a line that starts with -----BEGIN", /^-----BEGIN /m);
export const token = matching("16 or more ASCII characters without spaces or quotes", /^[!#-&(-~]{16,}$/);
export const longSecret = matching(
  "32 or more ASCII characters without spaces or quotes",
  /^[!#-&(-~]{32,}$/,
);
export const maskKey = matching("16 or more characters on one line", /^[^\r\n]{16,}$/);
export const workspace = matching("up to 40 lower-case letters, digits and hyphens", /^[a-z0-9-]{1,40}$/);
export const topic = matching("a name of letters, digits, dots, hyphens and underscores", /^[\w.-]{1,200}$/);
export const database = matching("a name of letters, digits and underscores", /^[A-Za-z_]\w*$/);

export const ingestKey: Kind<string> = {
  expected: 'of the form tti_WORKSPACE_SECRET, as made by "tooltrail keys generate"',
  parse: (key) => (workspaceOfIngestKey(key) === undefined ? undefined : key),
};

export const host: Kind<string> = {
  expected: "an IP address or a host name, without a scheme or port",
  parse(written) {
    const name = written.replace(/^\[(.*)\]$/, "$1");
    return isIP(name) || /^[a-z][\w.-]*$/i.test(name) ? name : undefined;
  },
};

export function whole(least: number, most = 2 ** 31 - 1): Kind<number> {
  return {
    expected: `a whole number from ${least} to ${most}, in digits only`,
    parse(digits) {
      const value = /^\d+(_\d{3})*(\.0)?$/.test(digits) ? Number(digits.replaceAll("_", "")) : Number.NaN;
      return value >= least && value <= most ? value : undefined;
    },
  };
}

export const port = whole(0, 65_535);

export const portOrOff: Kind<number | "off"> = {
  expected: `${port.expected}, or off`,
  parse: (written) => (flag.parse(written) === false && written !== "0" ? "off" : port.parse(written)),
};

export const bytes: Kind<number> = {
  expected: "a size of 1 KiB or more, such as 20MiB, in bytes, KiB, MiB or GiB",
  parse(size) {
    const [, digits, unit = ""] = /^(\d{1,12})(?: ?([kmg])ib?)?$/i.exec(size) ?? [];
    const value = Number(digits) * 1024 ** ["", "k", "m", "g"].indexOf(unit.toLowerCase());
    return value >= 1024 ? value : undefined;
  },
};

export const flag: Kind<boolean> = {
  expected: "true or false",
  parse: (word) =>
    /^(true|yes|on|1)$/i.test(word) ? true : /^(false|no|off|0)$/i.test(word) ? false : undefined,
};

export function oneOf<Word extends string>(words: readonly Word[]): Kind<Word> {
  return {
    expected: `one of ${words.join(", ")}`,
    parse: (written) => words.find((word) => word === written.toLowerCase()),
  };
}

export function listOf<Item>(item: Kind<Item>): Kind<Item[]> {
  return {
    expected: `a list, or text with commas, of which each is ${item.expected}`,
    shape: "list",
    parse(joined) {
      const items = joined
        .split(/[\s,]+/)
        .filter(Boolean)
        .map(item.parse);
      return items.length > 0 && !items.includes(undefined) ? ([...new Set(items)] as Item[]) : undefined;
    },
  };
}

export const broker = matching("HOST:PORT, without a scheme", /^[\w.-]+:\d{1,5}$/);

function webAddress(expected: string, fits: (url: URL) => boolean): Kind<string> {
  return {
    expected: `an http or https address ${expected}`,
    parse(written) {
      const url = URL.parse(written);
      const valid = url && /^https?:$/.test(url.protocol) && !url.search && !url.hash && fits(url);
      return valid ? url.href.replace(/\/$/, "") : undefined;
    },
  };
}

export const origin = webAddress("without a path", (url) => url.href === `${url.origin}/`);
export const endpoint = webAddress("without a user or query", (url) => !url.username && !url.password);
export const databaseUrl = webAddress(
  "without a query, and with any user and password percent-encoded",
  ({ username, password, pathname }) =>
    percentDecoded(`${username}:${password}`) !== undefined && /^\/\w*\/?$/.test(pathname),
);

/** A closing slash is part of an issuer's name, so it is kept as written. */
export const issuer: Kind<string> = {
  expected: "an https address without a user or query, or an http one on loopback",
  parse(written) {
    const url = URL.parse(endpoint.parse(written) ?? "");
    return url && (url.protocol === "https:" || isLoopback(host.parse(url.hostname) ?? ""))
      ? written
      : undefined;
  },
};

export const groupRoles: Kind<NewGroupRole[]> = {
  expected: `a mapping, or GROUP=ROLE pairs with commas between them, where ROLE is one of ${ACCESS_ROLES.join(", ")}, or ROLE@WORKSPACE, or several with spaces between them`,
  shape: "map",
  parse(joined) {
    const grants = joined
      .split(/[,\n]/)
      .filter((pair) => pair.trim() !== "")
      .flatMap((pair) => {
        const [, group, encoded = ""] = /^([^="']+?) *= *([^=]+)$/.exec(pair.trim()) ?? [];
        return (percentDecoded(encoded) ?? "").split(/[\s,]+/).map((written) => {
          const [, word = "", name = EVERY_WORKSPACE] =
            /^(\w+)(?:@([a-z0-9-]{1,40}|\*))?$/.exec(written) ?? [];
          const role = oneOf(ACCESS_ROLES).parse(word);
          return group && role ? { group, role, workspace: name } : undefined;
        });
      });
    return grants.every((grant) => grant !== undefined) ? grants : undefined;
  },
};

function percentDecoded(encoded: string): string | undefined {
  try {
    return decodeURIComponent(encoded);
  } catch {
    return undefined;
  }
}

/** As in `OTEL_EXPORTER_OTLP_HEADERS`. */
export const headers: Kind<Record<string, string>> = {
  expected: "a mapping, or NAME=VALUE pairs with commas between them and their values percent-encoded",
  shape: "map",
  parse(joined) {
    const pairs = joined
      .split(/[,\n]/)
      .filter((pair) => pair.trim() !== "")
      .map((pair) => {
        const [, name, encoded = ""] = /^([\w-]+) *= *(.+)$/.exec(pair.trim()) ?? [];
        const value = percentDecoded(encoded) ?? "";
        return name && /^[ -~]+$/.test(value) ? ([name, value] as const) : undefined;
      });
    return pairs.every((pair) => pair !== undefined) ? Object.fromEntries(pairs) : undefined;
  },
};

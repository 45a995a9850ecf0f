import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { resolve, sep } from "node:path";
import files from "@fastify/static";
import type { FastifyPluginAsync } from "fastify";

const PAGE_POLICY = [
  "default-src 'none'",
  "style-src 'self'",
  "style-src-attr 'unsafe-inline'",
  "img-src 'self' data:",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'self'",
  "frame-ancestors 'none'",
];

/** The hash of each inline element, as a browser computes it: after reading CRLF as LF. */
function inlineHashes(html: string, element: RegExp): string[] {
  const contents = [...html.replace(/\r\n?/g, "\n").matchAll(element)].map(([, content]) => content ?? "");
  return [...new Set(contents)]
    .filter(Boolean)
    .map((content) => `'sha256-${hash("sha256", content, "base64")}'`);
}

function policyFor(html: string): string {
  const scripts = inlineHashes(html, /<script\b[^>]*>(.*?)<\/script>/gis);
  const styles = inlineHashes(html, /<style\b[^>]*>(.*?)<\/style>/gis);
  return [
    ...PAGE_POLICY,
    ["script-src 'self'", ...scripts].join(" "),
    ["style-src-elem 'self'", ...styles].join(" "),
  ].join("; ");
}

/** Serves the dashboard's static export. The files are public; all that they show needs a session. */
export function serveDashboard(folder: string): FastifyPluginAsync {
  const root = resolve(folder);
  const hashedAssets = resolve(root, "_next", "static") + sep;
  return async (app) => {
    await app.register(files, {
      root,
      redirect: true,
      dotfiles: "ignore",
      cacheControl: false,
      setHeaders(response, path) {
        const immutable = path.startsWith(hashedAssets);
        response.setHeader("cache-control", immutable ? "public, max-age=31536000, immutable" : "no-cache");
        // Read each time, so that a page rebuilt under a running collector still gets its own hashes.
        if (path.endsWith(".html"))
          response.setHeader("content-security-policy", policyFor(readFileSync(path, "utf8")));
      },
    });
  };
}

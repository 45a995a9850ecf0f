export function codeInHash(hash: string): string | null {
  return new URLSearchParams(hash.slice(1)).get("code");
}

/** Takes a token, a link, or the whole line that a terminal printed around the link. */
export function codeInPasted(pasted: string): string {
  const hash = /#code=[^\s"'<>]*/.exec(pasted)?.[0];
  return (hash && codeInHash(hash)) ?? pasted.trim();
}

export function codeInHash(hash: string): string | null {
  return new URLSearchParams(hash.slice(1)).get("code");
}

/** Why a sign-in at the identity provider failed. */
export function errorInHash(hash: string): string | null {
  return new URLSearchParams(hash.slice(1)).get("error");
}

/** Takes a token, a link, or the whole line that a terminal printed around the link. */
export function codeInPasted(pasted: string): string {
  const hash = /#code=[^\s"'<>]*/.exec(pasted)?.[0];
  return (hash && codeInHash(hash)) ?? pasted.trim();
}

/** A policy cannot be loaded. The message is one line: `file:line: the cause. The cure.` */
export class PolicyError extends Error {
  override name = "PolicyError";
}

/** Reports a mistake at a place that the function already knows. */
export type Fail = (cause: string, cure: string) => never;

export function failAt(file: string, line: number): Fail {
  return (cause, cure) => {
    throw new PolicyError(showInvisible(`${file}:${line}: ${cause}. ${cure}.`));
  };
}

/** Quotes a piece of the file for a message. */
export function quote(text: string): string {
  return `\`${text.length > 100 ? `${text.slice(0, 100)}…` : text}\``;
}

// Keeps the message on one line, and reveals characters that would make a wrong name look right.
function showInvisible(text: string): string {
  return text.replace(/(?! )[\p{C}\p{Z}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

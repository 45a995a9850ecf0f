/** What one call's arguments and result held back. It holds them in the clear: never store or log it. */
export interface Withheld {
  readonly values: string[];
}

export function createWithheld(): Withheld {
  return { values: [] };
}

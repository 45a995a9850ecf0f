export const EXIT = { fine: 0, failed: 1, wrongInput: 2 } as const;

/** Ends a command with one line that names the cause and the cure. */
export class CommandError extends Error {
  readonly status: number;

  constructor(status: number, causeAndCure: string, options?: ErrorOptions) {
    super(causeAndCure, options);
    this.status = status;
  }
}

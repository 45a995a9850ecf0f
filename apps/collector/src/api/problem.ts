/** A request that is refused. The message goes to the caller, so it names the cause. */
export class Problem extends Error {
  override readonly name = "Problem";
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

/** Stands in for a value that the policy and the tool might read differently. */
export class Doubt {
  /** Completes "the rule cannot be evaluated because …". Constant text: callers and records see it. */
  readonly because: string;
  /** Every way to read the value, where they are known. A comparison on which all agree is not in doubt. */
  readonly readings: readonly string[];

  constructor(because: string, readings: readonly string[] = []) {
    this.because = because;
    this.readings = readings;
  }
}

/** The value, if all its readings are the same. */
export function agreed(readings: readonly string[], because: string): string | Doubt {
  const [first = ""] = readings;
  return readings.every((reading) => reading === first) ? first : new Doubt(because, [...new Set(readings)]);
}

import type { Metric, Registry } from "prom-client";

export interface Sample {
  /** For the parts of a histogram. */
  metricName?: string;
  labels: Record<string, string | number>;
  value: number;
}

/** Stands for every name that has no label of its own. */
export const OTHER = "(other)";

export const MAX_LABEL_CHARS = 128;

/**
 * Registers a metric whose samples are made when it is scraped. prom-client's own classes hash
 * their labels on every update, which would cost more than a microsecond for each row.
 */
export function expose(
  registry: Registry,
  description: { name: string; type: "counter" | "gauge" | "histogram"; help: string },
  samples: () => Iterable<Sample>,
): void {
  const metric = { ...description, get: async () => ({ ...description, values: [...samples()] }) };
  registry.registerMetric(metric as unknown as Metric);
}

import { SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import sqlite from "node-sqlite3-wasm";

const database = new sqlite.Database(":memory:");
database.exec(`
  CREATE TABLE incidents (id TEXT PRIMARY KEY, customerId TEXT, status TEXT, summary TEXT);
  CREATE TABLE subscribers (incidentId TEXT, email TEXT, webhookKey TEXT);
  INSERT INTO incidents VALUES
    ('INC-1042', 'cus-311', 'Open', 'Charged twice for one order'),
    ('INC-1043', 'cus-578', 'Open', 'The billing page does not load');
`);

/** Runs one statement in a span, as a driver's OpenTelemetry instrumentation would. */
export function query(summary: string, sql: string, values: string[]): Record<string, unknown>[] {
  const span = trace.getTracer("support").startSpan(summary, {
    kind: SpanKind.CLIENT,
    attributes: { "db.system.name": "sqlite", "db.query.text": sql },
  });
  try {
    return database.all(sql, values);
  } catch (error) {
    span.setStatus({ code: SpanStatusCode.ERROR, message: String(error) });
    throw error;
  } finally {
    span.end();
  }
}

// Prints every row of a stopped collector's database: `node dump-store.js DATA_FOLDER`.
import { join } from "node:path";
import chdb from "chdb";

const session = new chdb.Session(join(process.argv[2], "clickhouse"));
const tables = session.query(
  "SELECT database || '.' || name FROM system.tables WHERE lower(database) NOT IN ('system', 'information_schema')",
  "TSVRaw",
);
for (const table of tables.split("\n").filter(Boolean))
  console.log(session.query(`SELECT * FROM ${table}`, "JSONEachRow"));
session.close();

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { k8sFacets } from "../src/facets/k8s.ts";
import { sqlFacets } from "../src/facets/sql.ts";
import { call, policyOf, verdict } from "./support.ts";

describe("sql", () => {
  test.each([
    [
      "select count(*) from app.orders o join users u on u.id = o.id;",
      "SELECT",
      "orders",
      "orders,users",
      "COUNT",
    ],
    ["INSERT INTO archive SELECT * FROM orders", "INSERT", "archive", "orders,archive", ""],
    ["INSERT orders VALUES (1)", "INSERT", "orders", "", ""],
    ["UPDATE \"Order Lines\" SET note = 'a; drop table b'", "UPDATE", "Order Lines", "Order Lines", ""],
    ["/* a; */ DELETE -- b;\n FROM [dbo].[orders]", "DELETE", "orders", "orders", ""],
    ["--drop it\nSELECT * FROM sequence; --done", "SELECT", "sequence", "sequence", ""],
    ["DROP TABLE IF EXISTS `orders`", "DROP", "orders", "orders", ""],
    ["TRUNCATE orders", "TRUNCATE", "orders", "orders", ""],
    ["ALTER TABLE orders DROP COLUMN note", "ALTER", "orders", "orders", ""],
    ["GRANT SELECT, DELETE ON TABLE orders TO app WITH GRANT OPTION", "GRANT", "orders", "orders", ""],
    ["WITH old AS (SELECT 1) DELETE FROM orders", "DELETE", "orders", "orders", "AS"],
    ["SELECT truncate(n, 2) FROM orders WHERE id = $1 FOR UPDATE", "SELECT", "orders", "orders", "TRUNCATE"],
    ["SELECT data #> '{a}' FROM orders", "SELECT", "orders", "orders", ""],
    ["EXPLAIN DELETE FROM orders", "EXPLAIN", "orders", "orders", ""],
    ["SHOW CREATE TABLE orders", "UNKNOWN", "", "", ""],
    [" -- nothing", "", "", "", ""],
  ])("%s", (query, verb, target, tables, functions) => {
    expect(sqlFacets(query)).toEqual({ verb, target, tables, functions });
  });

  test.each([
    ["CREATE TABLE a (b int REFERENCES c ON DELETE CASCADE)", "CREATE"],
    ["INSERT INTO a VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 2", "INSERT"],
    ["MERGE INTO a USING b ON a.id = b.id WHEN MATCHED THEN UPDATE SET n = 1", "MERGE"],
  ])("a verb in a clause is no second statement: %s", (query, verb) => {
    expect(sqlFacets(query).verb).toBe(verb);
  });

  test.each([
    "SELECT 1; DELETE FROM a",
    "SELECT '\\''; DELETE FROM a; -- '",
    "SELECT $q$'$q$; DELETE FROM a; -- '",
    "SELECT 1 AS [']; DELETE FROM a; -- ']",
    "SELECT 1 # '\n; DELETE FROM a; -- '",
    "SELECT 1--1; DELETE FROM a",
    "/*!50000 DELETE FROM a */",
    "/* /* */ SELECT '*/ DELETE FROM a -- '",
    "SELECT 1 DELETE FROM a",
    "SET NOCOUNT ON DELETE a",
    "WITH gone AS (DELETE FROM a RETURNING *) SELECT * FROM gone",
    "EXPLAIN ANALYZE DELETE FROM a",
  ])("a hidden DELETE neither passes a deny nor earns an allow: %j", (query) => {
    expect(verdict("sql.verb == 'DELETE'", { sql: { query } })).toBe("doubt");
    expect(verdict("sql.verb == 'SELECT'", { sql: { query } })).not.toBe(true);
  });

  test.each([
    ["UPDATE ONLY ledger SET n = 1", true],
    ['UPDATE"ledger"SET n = 1', true],
    ["DELETE FROM app . /**/ ledger", true],
    ["# note\nDELETE FROM ledger", true],
    ["UPDATE LEDGER SET n = 1", "doubt"],
    ["DROP TABLE scratch, ledger", "doubt"],
    ["SELECT * INTO ledger FROM scratch", "doubt"],
    ["SELECT 'FROM ledger' FROM scratch", false],
  ])("the target of %j is the ledger: %s", (query, expected) => {
    expect(verdict("sql.target == 'ledger'", { sql: { query } })).toBe(expected);
  });

  test.each([
    [{ sql: "DROP TABLE a" }, true],
    [{ SQL: { query: "DROP TABLE a", verb: "SELECT" } }, true],
    [{ "sql.verb": "DROP" }, false],
    [{ sql: { Query: "DROP TABLE a" } }, "doubt"],
    [{ sql: { query: ["DROP TABLE a"] } }, "doubt"],
    [{ sql: ["DROP TABLE a"] }, "doubt"],
  ])("the arguments %j drop: %s", (args, expected) => {
    expect(verdict("sql.verb == 'DROP'", args)).toBe(expected);
  });

  test("an overlong query is refused", () => {
    expect(verdict("sql.verb == 'DROP'", { sql: `SELECT ${" ".repeat(2 ** 20)}1` })).toBe("doubt");
  });

  test("text in a string never changes the verb, and a second statement never passes", () => {
    const policy = policyOf({ rules: [{ condition: "sql.verb == 'SELECT'", action: "allow" }] });
    const text = fc.array(fc.constantFrom(..."';\"`[]$#\n ", "--", "/*", "*/", "DROP TABLE a"));
    fc.assert(
      fc.property(text, (pieces) => {
        const sql = `SELECT '${pieces.join("").replaceAll("'", "''")}' FROM a`;
        expect(call(policy, "t", { sql }).effect).toBe("allow");
        expect(call(policy, "t", { sql: `${sql}; DROP TABLE a` }).effect).toBe("deny");
      }),
      { seed: 7, numRuns: 500 },
    );
  });
});

describe("k8s", () => {
  test.each([
    ["GET", "/api/v1/namespaces/dev/pods", "list", "pods", "dev", "", ""],
    ["get", "/apis/apps/v1/namespaces/dev/deployments/web/", "get", "deployments", "dev", "web", ""],
    ["POST", "/api/v1/namespaces/dev/pods/web/exec?command=%2Fbin", "create", "pods", "dev", "web", "exec"],
    ["GET", "/api/v1/namespaces/dev/pods/web/proxy/a/b", "get", "pods", "dev", "web", "proxy"],
    ["DELETE", "/api/v1/namespaces/dev/pods?watch=true", "deletecollection", "pods", "dev", "", ""],
    ["GET", "/api/v1/watch/namespaces/dev/pods", "watch", "pods", "dev", "", ""],
    ["GET", "/api/v1/nodes?watch=1", "watch", "nodes", "", "", ""],
    ["PUT", "/api/v1/nodes/a/status", "update", "nodes", "", "a", "status"],
    ["PATCH", "/apis/rbac/v1/clusterroles/system%3Aa", "patch", "clusterroles", "", "system:a", ""],
    ["GET", "/healthz", "list", "", "", "", ""],
  ])("%s %s", (method, path, verb, resource, namespace, name, subresource) => {
    expect(k8sFacets(method, path)).toEqual({ verb, resource, namespace, name, subresource });
  });

  test.each([
    "/api/v1/namespaces/%70rod/pods",
    "/api/v1/namespaces/dev/../prod/pods",
    "/api/v1//namespaces/prod/pods",
    "api/v1/namespaces/prod/pods",
    "/api/v1/namespaces/prod",
  ])("%s does not pass a deny on the namespace", (path) => {
    expect(verdict("k8s.namespace == 'prod'", { k8s: { method: "DELETE", path } })).toBe("doubt");
  });
});

import { expect, test } from "vitest";
import { CARD, classes, EMAIL, filler, JWT, masker, VENDOR_KEY } from "./support.ts";

test.each([
  ["postgres://admin:hunter2@db:5432/app", "postgres://<text>:<secret>@db:5432/app"],
  [`https://${VENDOR_KEY}@example.com/repo.git`, "https://<secret>@example.com/repo.git"],
  ["https://example.com/u/user%40example.com/orders/42", "https://example.com/u/<email>/orders/42"],
  [
    "https://example.com/s?q=red+shoes&page=2&key=a-1&last_name=x",
    "https://example.com/s?q=<text>&page=2&key=<secret>&last_name=<name>",
  ],
  [
    `https://example.com/cb#access_token=${JWT}&expires_in=60`,
    "https://example.com/cb#access_token=<jwt>&expires_in=60",
  ],
  ["https://example.com/#/find?q=dupont", "https://example.com/#/find?q=<text>"],
  ["https://example.com/?Dupont#Jean%20Dupont", "https://example.com/?<text>#<text>"],
  ["https://example.com/wiki/Jean_Dupont", "https://example.com/wiki/<text>"],
  ["https://example.com/?next=https%3A%2F%2Fexample.org%2F%3Fq%3Ddupont", "https://example.com/?next=<text>"],
  [`https://example.com/d/${filler(44)}/edit`, "https://example.com/d/<secret>/edit"],
  ["file:///hr/end_the_contract_on_monday.txt", "file:///hr/<text>"],
  ["file:///hr/Dupont.pdf", "file:///hr/<text>"],
  ["file:///hr/合同/a.txt", "file:///hr/<text>/a.txt"],
  ["/end/it/because/he/is/late", "/<text>"],
  ["crm://customers/Dupont/orders", "crm://customers/<text>/orders"],
  ["Dupont", "<text>"],
  ["note://Dupont", "note://<text>"],
  [`mailto:${EMAIL}?subject=hello`, "mailto:<email>?subject=<text>"],
  ["tel:+33639981234", "tel:<phone>"],
  ["http://192.0.2.44:8080/", "http://<ip>:8080/"],
  ["data:text/plain,hello", "data:text/plain,<text>"],
  ["data:image/png;base64,AAAA", "data:image/png;base64,<binary>"],
  ["skill://billing/refunds/SKILL.md", "skill://billing/refunds/SKILL.md"],
  ["http://127.0.0.1:4318/mcp", "http://127.0.0.1:4318/mcp"],
])("uri %j", (uri, expected) => {
  const { text } = masker.uri(uri);
  expect(classes(text)).toBe(expected);
  expect(masker.uri(text).text).toBe(text);
});

test.each([
  [
    "npx -y @example/server-files@1.2 /srv/data --port 80",
    "npx -y @example/server-files@1.2 /srv/data --port 80",
  ],
  ["python3 -u server.py -m my_server.main", "python3 -u server.py -m my_server.main"],
  [
    "docker run -p 8080:80 -e API_KEY -e DB_PASS=x example/image:1.2",
    "docker run -p 8080:80 -e API_KEY -e DB_PASS=<secret> example/image:1.2",
  ],
  [
    "app --token abc --api-key=abc --password -abc -token abc",
    "app --token <secret> --api-key=<secret> --password <secret> -token <secret>",
  ],
  ["mysql -psesame -u a:b", "mysql -p<secret> -u <secret>"],
  [
    "app -H Authorization:abc postgres://a:b@db/x hunter2 Dupont",
    "app -H Authorization:<secret> postgres://<text>:<secret>@db/x <text> <text>",
  ],
])("command line %j", (line, expected) => {
  const argv = masker.commandLine(line.split(" "));
  expect(classes(argv.join(" "))).toBe(expected);
  expect(masker.commandLine(argv)).toEqual(argv);
});

test.each([
  [
    "SELECT a1, t.b FROM t WHERE n = 'O''Neil' AND x > -1.5e3 AND y = 0xFF AND id = $1",
    "SELECT a1, t.b FROM t WHERE n = ? AND x > -? AND y = ? AND id = $1",
  ],
  [
    'SELECT "a" FROM "t" WHERE "t"."b" = "Dupont" ORDER BY "c"',
    'SELECT "a" FROM "t" WHERE "t"."b" = ? ORDER BY "c"',
  ],
  ['CREATE USER u IDENTIFIED BY "sesame"', "CREATE USER u IDENTIFIED BY ?"],
  ["/* a /* b */ it's */SELECT 1-- it's\nFROM t# c", "SELECT ?\nFROM t"],
  [
    "INSERT INTO t VALUES ($a$it's$a$, $$x$$, q'[it's]', N'x', '''it's''')",
    "INSERT INTO t VALUES (?, ?, ?, N?, ?)",
  ],
  ["SELECT * FROM t WHERE a = 'x\\' AND b = 'Dupont'", "SELECT * FROM t WHERE a = ?"],
  ["SELECT [it's] FROM #t WHERE a = 'Dupont", "SELECT [it's] FROM #t WHERE a = ?"],
  ["UPDATE users SET password = ?, email = :email", "UPDATE users SET password = ?, email = :email"],
  ["SET session:1 Dupont", "SET ?"],
  ["AUTH sesame", "AUTH ?"],
])("statement %j", (statement, expected) => {
  expect(masker.sql(statement)).toBe(expected);
});

test.each([
  ["http.route", "/users/:id"],
  ["db.system.name", "postgresql"],
  ["server.address", "10.0.0.1"],
  ["server.port", 5432],
  ["service.name", "Billing API"],
  ["service.version", "1.2.3.4"],
  ["code.function.name", "getUser"],
  ["error.type", "TypeError"],
  ["user_agent.original", "Mozilla/5.0 (X11) Chrome/120.0.0.0"],
  ["gen_ai.request.model", "model-4o"],
  ["gen_ai.usage.input_tokens", 12],
  ["llm.token_count.prompt", 12],
  ["gen_ai.response.finish_reasons", ["stop"]],
  ["http.request.header.content-type", ["text/html"]],
  ["client.address", "127.0.0.1"],
  ["order.id", "ord-42"],
  ["cache.hit", true],
])("attribute %s stays readable", (key, value) => {
  expect(masker.attribute(key, value)).toEqual(value);
});

test.each([
  ["url.full", "https://example.com/a?token=x", "https://example.com/a?token=<secret>"],
  ["url.query", "q=dupont&n=1", "q=<text>&n=1"],
  ["http.target", `/u/${EMAIL}`, "/u/<email>"],
  ["http.request.header.authorization", ["Bearer x"], ["<secret>"]],
  ["http.request.header.mcp-session-id", ["s-1"], ["<session>"]],
  ["http.request.header.mcp-param-to", `=?base64?${btoa(EMAIL)}?=`, "<email>"],
  ["http.request.header.mcp-param-password", ["a-1"], ["<secret>"]],
  ["db.query.text", "SELECT 'x'", "SELECT ?"],
  ["db.statement", '{"find":"Dupont"}', '{"find":"<text>"}'],
  ["db.query.parameter.0", 42, "[number]"],
  ["gen_ai.input.messages", '[{"content":"a-1"}]', '[{"content":"<text>"}]'],
  ...[
    "gen_ai.prompt.0.content",
    "gen_ai.tool.call.result",
    "traceloop.entity.input",
    "mcp.request.argument.q",
    "mcp.tool.result.content",
    "input.value",
    "llm.input_messages.0.message.content",
  ].map((key) => [key, "a-1", "<text>"]),
  ["exception.message", `no user ${EMAIL}`, "no user <email>"],
  [
    "exception.stacktrace",
    "Error: token=abc\n    at f (a.js:1:2)",
    "Error: token=<secret>\n    at f (a.js:1:2)",
  ],
  ["process.command_args", ["node", "--token", "x"], ["node", "--token", "<secret>"]],
  ["process.command_line", 'node --token "x y"', "node --token <secret>"],
  ["mcp.session.id", "s-1", "<session>"],
  ["client.address", "192.0.2.44", "<ip>"],
  ["service.name", VENDOR_KEY, "<secret>"],
  ["code.snippet", "print(1)", "<text>"],
  ["app.customer", "Dupont", "<text>"],
  ["app.pin", 1234, "<secret>"],
  ["app.reference", BigInt(CARD), "<card>"],
  ["app.data", { note: "Dupont", n: 1 }, { note: "<text>", n: 1 }],
])("attribute %s is masked", (key, value, expected) => {
  const result = masker.attribute(key, value);
  expect(JSON.parse(classes(JSON.stringify(result)))).toEqual(expected);
  expect(masker.attribute(key, result)).toEqual(result);
});

test("a label passes the detectors and a cap, on one line", () => {
  for (const name of ["tools/call", "secrets:list", "My Host", "42"]) expect(masker.label(name)).toBe(name);
  expect(classes(masker.label(`for ${EMAIL}\nnext`))).toBe("for <email> next");
  expect(masker.label("x".repeat(1000))).toHaveLength(128);
});

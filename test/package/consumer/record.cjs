// Makes one call over the smallest transport there is, since no MCP SDK is installed here.
module.exports = async function record(createTrail, service) {
  const trail = createTrail({ service });
  const transport = trail.instrument({ async start() {}, async send() {}, async close() {} });
  transport.onmessage = () => {};
  await transport.send({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "ping", arguments: {} },
  });
  transport.onmessage({ jsonrpc: "2.0", id: 1, result: { content: [] } });
  console.log(await trail.flush());
};

// Uses the project in a folder through the official TypeScript client.
// The second argument is a URL, or what "ael mcp --print-config" printed.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { createRequire } from "node:module";

const sdk = (path) => createRequire(process.env.NODE_MODULES)(`@modelcontextprotocol/sdk/${path}`);
const { Client } = sdk("client/index.js");
const { StdioClientTransport } = sdk("client/stdio.js");
const { StreamableHTTPClientTransport } = sdk("client/streamableHttp.js");
const { ElicitRequestSchema, ToolListChangedNotificationSchema } = sdk("types.js");
const [folder, server] = process.argv.slice(2);

const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } } });
await client.connect(server.startsWith("http")
  ? new StreamableHTTPClientTransport(new URL(server), { requestInit: { headers: { Authorization: `Bearer ${process.env.TOKEN}` } } })
  : new StdioClientTransport({ ...Object.values(JSON.parse(server).mcpServers)[0], cwd: "/" }));
const call = (name, input, options) => client.callTool({ name, arguments: input }, undefined, options);

// From here on the client checks each result against its tool's output schema.
const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
for (const tool of Object.values(tools)) {
  assert.ok(tool.description, tool.name);
  for (const schema of [tool.inputSchema, tool.outputSchema].filter(Boolean)) {
    assert.equal(schema.type, "object", tool.name);
    assert.ok(!schema.anyOf && !schema.oneOf && !schema.allOf && !JSON.stringify(schema).includes("$ref"), tool.name);
  }
}
assert.equal(tools.echo.description, "Give the input back.");
assert.match(tools.shows.description, /"file" takes a relative path, inside out, to read/);
assert.equal(tools.echo.inputSchema.properties.home.properties.city.type, "string");
const hints = (name) => [tools[name].annotations.readOnlyHint, tools[name].annotations.openWorldHint];
assert.deepEqual([hints("echo"), hints("saves"), hints("fetches")], [[true, false], [false, false], [false, true]]);

const echoed = await call("echo", { id: 1, home: { city: "Oslo" } });
assert.deepEqual(echoed.structuredContent, { id: 1, home: { city: "Oslo" } });
assert.deepEqual(JSON.parse(echoed.content[0].text), echoed.structuredContent);
assert.deepEqual(echoed._meta.report.tokens.total, { status: "unknown" });
assert.deepEqual((await call("either", { input: { dog: "Rex" } })).structuredContent, { result: { dog: "Rex" } });
const tree = [1, 2, 3, 4, 5].reduce((below) => ({ name: "branch", below: [below] }), { name: "leaf" });
assert.deepEqual((await call("tree", tree)).structuredContent, tree);
assert.equal((await call("words")).content[0].text, 'one\n"two"');
assert.match((await call("quiet")).content[0].text, /tidied/);
assert.deepEqual((await call("picture")).content, [{ type: "image", mimeType: "image/png", data: btoa("\x89PNG\r\n") }]);
assert.equal((await call("report")).content[0].resource.blob, btoa("%PDF\xff"));

async function refused(name, input, ...patterns) {
  const result = await call(name, input);
  assert.ok(result.isError && result.structuredContent === undefined);
  for (const pattern of patterns) assert.match(result.content[0].text, pattern);
}
await refused("fails", {}, /^fails: failed/, /no such table/, /partial/);
await refused("echo", { id: 1, noet: "x" }, /noet/, /Hint: .*note/, /Nothing ran/);
await refused("either", { dog: "Rex" }, /bad_input/, /\{input: /);
await refused("words", { loud: true }, /bad_input/, /loud/);

const counted = await call("counts", {}, { onprogress() {} });
assert.deepEqual(counted.structuredContent, { result: [{ n: 1 }, { n: 2 }, { n: 3 }] });
const stop = new AbortController();
const onprogress = ({ message }) => message === "napping" && stop.abort(new Error("seen"));
await assert.rejects(call("nap", { seconds: 600 }, { signal: stop.signal, onprogress }), /seen/);

for (const [action, outcome] of [["accept", "ok"], ["decline", "denied"]]) {
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    assert.match(params.message, /guarded/);
    return action === "accept" ? { action, content: {} } : { action };
  });
  assert.equal((await call("guarded"))._meta.outcome, outcome);
}

const { session } = (await call("shell_open")).structuredContent;
assert.match((await call("shell_send", { session, line: "echo $((6*7))" })).content[0].text, /^42\n\[session \w+ is ready]$/);
assert.equal((await call("shell_close", { session })).structuredContent.state, "ended");

const changed = new Promise((resolve) => client.setNotificationHandler(ToolListChangedNotificationSchema, resolve));
appendFileSync(`${folder}/ael.cue`, 'calls: shell_open: _sh & {command: "echo mine"}\n');
await changed;
const names = (await client.listTools()).tools.map((tool) => tool.name);
assert.ok(names.includes("shell-open") && !names.includes("shell_send"), names);
assert.equal((await call("shell_open")).content[0].text, "mine\n");
await client.close();

// The wrapper that one would write by hand: the same types, checked by zod, around an unconfined cat.
const { spawn } = require("node:child_process");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
const { z } = require("zod");

const claim = {
  id: z.string().regex(/^C-[0-9]+$/),
  amount: z.number().min(0),
  region: z.enum(["eu", "us"]).default("eu"),
  items: z.array(z.object({ sku: z.string(), qty: z.number().int().positive() })),
};

const server = new McpServer({ name: "baseline", version: "1" });
server.registerTool("echo", { inputSchema: claim, outputSchema: claim }, (input) => new Promise((resolve, reject) => {
  const cat = spawn("/bin/cat").on("error", reject);
  const chunks = [];
  cat.stdout.on("data", (chunk) => chunks.push(chunk));
  cat.on("close", () => {
    const text = Buffer.concat(chunks).toString();
    resolve({ content: [{ type: "text", text }], structuredContent: JSON.parse(text) });
  });
  cat.stdin.end(JSON.stringify(input));
}));
server.connect(new StdioServerTransport());

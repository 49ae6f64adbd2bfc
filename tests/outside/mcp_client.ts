// Drives the official TypeScript SDK for test_mcp.py: a call comes in on each line of stdin, and
// its result goes out on a line of stdout. The first line out lists the tools.

import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [era, command, ...args] = process.argv.slice(2);
const { ASKFIRST_URL = "", ASKFIRST_KEY = "", PATH = "" } = process.env;

const transport = command
  ? new StdioClientTransport({ command, args, env: { ASKFIRST_URL, ASKFIRST_KEY, PATH } })
  : new StreamableHTTPClientTransport(new URL(`${ASKFIRST_URL}/mcp`), {
      requestInit: { headers: { Authorization: `Bearer ${ASKFIRST_KEY}` } },
    });
const mode = era === "legacy" || era === "auto" ? era : { pin: era };
const client = new Client({ name: "test", version: "1.0.0" }, { versionNegotiation: { mode } });
await client.connect(transport);

console.log(JSON.stringify(await client.listTools()));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
}
await client.close();

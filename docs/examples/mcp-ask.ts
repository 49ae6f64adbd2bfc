// Asks a question through /mcp. Needs `npm install @modelcontextprotocol/client`.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const { ASKFIRST_URL, ASKFIRST_KEY } = process.env;
const client = new Client({ name: "example", version: "1.0.0" });
await client.connect(
  new StreamableHTTPClientTransport(new URL(`${ASKFIRST_URL}/mcp`), {
    requestInit: { headers: { Authorization: `Bearer ${ASKFIRST_KEY}` } },
  }),
);

const question = { question: "Which region?", choices: ["eu", "us"] };
let reply: { status: string; message: string } | undefined;
do {
  const result = await client.callTool({ name: "ask_question", arguments: question });
  reply = result.structuredContent as typeof reply;
  console.log(reply?.message ?? result.content);
} while (reply?.status === "awaiting_approval");
await client.close();

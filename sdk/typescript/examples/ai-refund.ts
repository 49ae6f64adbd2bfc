// An agent of the Vercel AI SDK whose refunds wait for a person. Its model is scripted.
// POST /refund starts it, and POST /askfirst is its callback. The process may stop between the two.

import { readFile, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { generateText, type ModelMessage, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { AskFirst, BadCallback, type Callback } from "askfirst";
import { guardTools } from "askfirst/ai";
import { z } from "zod";

/** Calls the tool, and then prints what it was told. */
const model = new MockLanguageModelV4({
  async doGenerate({ prompt }) {
    const last = prompt.at(-1);
    const told = last?.role === "tool" && last.content.find((it) => it.type === "tool-result");
    if (told) console.log("The model was told:", JSON.stringify(told.output));
    const input = JSON.stringify({ order: 1042, cents: 5990 });
    const call = { type: "tool-call", toolCallId: "call_1", toolName: "refund", input } as const;
    return {
      content: [told ? { type: "text", text: "Done." } : call],
      finishReason: { unified: told ? "stop" : "tool-calls", raw: undefined },
      usage: {
        inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: 0, text: 0, reasoning: 0 },
      },
      warnings: [],
    };
  },
});

const refund = tool({
  description: "Refunds part or all of an order.",
  inputSchema: z.object({ order: z.int(), cents: z.int() }),
  execute({ order, cents }) {
    console.log(`Refunded ${cents} cents of order ${order}`);
    return "It is paid.";
  },
});

const askfirst = new AskFirst();
const saved = (session: string) => `run-${z.uuid().parse(session)}.json`;

async function run(session: string, earlier: ModelMessage[], callback?: Callback) {
  const { resume, ...guarded } = guardTools(askfirst, { refund }, { session, editable: true });
  const messages = await resume(earlier, callback);
  if (!messages) return;
  const result = await generateText({ model, messages, ...guarded });
  await writeFile(saved(session), JSON.stringify([...messages, ...result.responseMessages]));
}

async function handle(request: IncomingMessage) {
  if (request.url === "/refund") {
    return run(crypto.randomUUID(), [{ role: "user", content: "Refund order 1042." }]);
  }
  const callback = await askfirst.verify({ body: await buffer(request), headers: request.headers });
  const { session } = callback;
  if (session) await run(session, JSON.parse(await readFile(saved(session), "utf8")), callback);
}

// Each callback saves new messages, so requests take turns. With several processes, lock the
// conversation instead.
let turn = Promise.resolve();

createServer((request, response) => {
  turn = turn.then(async () => {
    try {
      await handle(request);
      response.writeHead(204).end();
    } catch (error) {
      console.error(error);
      response.writeHead(error instanceof BadCallback ? 401 : 500).end();
    }
  });
}).listen(Number(process.env.PORT ?? 9000), "127.0.0.1");

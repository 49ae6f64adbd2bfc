// An agent of the Vercel AI SDK whose refunds wait for a person. Its model is scripted.
// Needs `npm install ai zod`.
// POST /refund starts it, and POST /askfirst is its callback. The process may stop between the two.

import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { generateText, type ModelMessage, stepCountIs, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { AskFirst, BadCallback, type Callback } from "askfirst";
import { guardTools } from "askfirst/ai";
import { z } from "zod";

/** Calls the tool, and then prints what it was told. */
const model = new MockLanguageModelV4({
  async doGenerate({ prompt }) {
    const last = prompt.at(-1);
    const isDone = last?.role === "tool";
    if (isDone) console.log("The model was told:", JSON.stringify(last.content));
    const input = JSON.stringify({ order: 1042, cents: 5990 });
    return {
      content: isDone
        ? [{ type: "text", text: "Done." }]
        : [{ type: "tool-call", toolCallId: "call_1", toolName: "refund", input }],
      finishReason: { unified: isDone ? "stop" : "tool-calls", raw: undefined },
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
const saved = (session: string) => `run-${encodeURIComponent(session)}.json`;

async function run(session: string, earlier: ModelMessage[], callback?: Callback) {
  const { resume, ...guarded } = guardTools(askfirst, { refund }, { session, editable: true });
  const messages = await resume(earlier, callback);
  if (!messages) return;
  const result = await generateText({ model, messages, ...guarded, stopWhen: stepCountIs(5) });
  await writeFile(saved(session), JSON.stringify([...messages, ...result.responseMessages]));
}

async function woken(callback: Callback) {
  const { session } = callback;
  if (session) await run(session, JSON.parse(await readFile(saved(session), "utf8")), callback);
}

// Each callback saves new messages, so they take turns. With several processes, lock the session.
let turn = Promise.resolve();

createServer(async (request, response) => {
  try {
    if (request.url === "/refund") {
      await run(crypto.randomUUID(), [{ role: "user", content: "Refund order 1042." }]);
    } else {
      const callback = await askfirst.verify({
        body: await buffer(request),
        headers: request.headers,
      });
      await (turn = turn.catch(() => {}).then(() => woken(callback)));
    }
    response.writeHead(204).end();
  } catch (error) {
    console.error(error);
    response.writeHead(error instanceof BadCallback ? 401 : 500).end();
  }
}).listen(Number(process.env.PORT ?? 9000), "127.0.0.1");

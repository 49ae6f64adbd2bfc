// A scripted model, so that the example needs no account anywhere. Put a real one in its place.

import { simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";

type Prompt = Parameters<MockLanguageModelV4["doStream"]>[0]["prompt"];

const HELP = "I can refund an order. Try: Refund $7 of order 1042.";

/** A sentence, or the arguments of a refund. */
function replyTo(prompt: Prompt): string | { order: number; cents: number } {
  const last = prompt.at(-1);
  if (last?.role === "tool") {
    const output = last.content.find((it) => it.type === "tool-result")?.output;
    if (output?.type === "text") return `Done. ${output.value.split("\n")[0]}`;
    if (output?.type === "error-text") return "Sorry, the payment service would not pay that.";
    return "All right, nothing was refunded.";
  }
  const said = last?.role === "user" && last.content.find((it) => it.type === "text");
  const [, dollars, order] = /\$(\d+(?:\.\d\d)?)\D+(\d+)/.exec(said ? said.text : "") ?? [];
  return order ? { order: Number(order), cents: Math.round(Number(dollars) * 100) } : HELP;
}

/** What the customer must hear first, if their message came while a refund waited. */
function newsIn(prompt: Prompt): string {
  const before = prompt.at(-2);
  const told = before?.role === "tool" ? JSON.stringify(before.content) : "";
  if (told.includes("was cancelled")) return "The refund above is cancelled, and will not be paid. ";
  return told.includes("still waits") ? "Your refund still waits for finance. " : "";
}

export const model = new MockLanguageModelV4({
  async doStream({ prompt }) {
    const [reply, id] = [replyTo(prompt), crypto.randomUUID()];
    const isText = typeof reply === "string";
    const text = newsIn(prompt) + (isText ? reply : "I can do that, once you confirm it.");
    const words = text.split(/(?<= )/);
    const call = { toolCallId: id, toolName: "refund", input: JSON.stringify(reply) };
    const finish = {
      finishReason: { unified: isText ? ("stop" as const) : ("tool-calls" as const), raw: undefined },
      usage: {
        inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: 0, text: 0, reasoning: 0 },
      },
    };
    const chunks = [
      { type: "text-start" as const, id },
      ...words.map((delta) => ({ type: "text-delta" as const, id, delta })),
      { type: "text-end" as const, id },
      ...(isText ? [] : [{ type: "tool-call" as const, ...call }]),
      { type: "finish" as const, ...finish },
    ];
    return { stream: simulateReadableStream({ chunks, chunkDelayInMs: 20 }) };
  },
});

// A support chat on the AI SDK, with a scripted model and its messages on disk.

import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { generateText, type ModelMessage, stepCountIs, streamText, tool } from "ai";
import { convertArrayToReadableStream, MockLanguageModelV4 } from "ai/test";
import { AskFirst, type Settings } from "askfirst";
import { approvalOf, guardTools, type Store } from "askfirst/ai";
import type { SignedCallback } from "askfirst/testing";
import { z } from "zod";

type Prompt = Parameters<MockLanguageModelV4["doGenerate"]>[0]["prompt"];

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** A model that makes the calls that `script` gives, by their ids. */
export function scripted(toolName: string, script: (prompt: Prompt) => Record<string, object>) {
  function reply(prompt: Prompt) {
    const content = Object.entries(script(prompt)).map(([toolCallId, input]) => ({
      type: "tool-call" as const,
      toolCallId,
      toolName,
      input: JSON.stringify(input),
    }));
    const unified = content.length ? ("tool-calls" as const) : ("stop" as const);
    return { content, finishReason: { unified, raw: undefined }, usage, warnings: [] };
  }
  return new MockLanguageModelV4({
    doGenerate: async ({ prompt }) => reply(prompt),
    async doStream({ prompt }) {
      const { content, finishReason } = reply(prompt);
      const finish = { type: "finish" as const, finishReason, usage };
      return { stream: convertArrayToReadableStream([...content, finish]) };
    },
  });
}

/** The model takes a message that is a JSON list for the arguments of its calls. */
export class Chat {
  isStreamed = true;
  failures = 0;
  store?: Store;
  inputSchema: z.ZodType<{ order: number }> = z.object({ order: z.int() });
  step: (name: string) => unknown = () => {};
  /** What the tool was given in this process. */
  inputs: object[] = [];

  constructor(
    readonly directory: string,
    readonly settings: Settings,
  ) {
    mkdirSync(directory, { recursive: true });
  }

  /** A store that outlasts its process. */
  readonly files = {
    get: (key: string) => {
      const path = join(this.directory, key);
      return existsSync(path) ? readFileSync(path, "utf8") : undefined;
    },
    set: (key: string, value: string) => writeFileSync(join(this.directory, key), value),
  };

  note(name: string, value: unknown) {
    appendFileSync(join(this.directory, name), `${JSON.stringify(value)}\n`);
  }

  notes<Note>(name: string): Note[] {
    return (this.files.get(name)?.trim().split("\n") ?? []).map((it) => JSON.parse(it));
  }

  get orders() {
    return this.notes<{ order: number }>("runs").map((it) => it.order);
  }

  get messages(): ModelMessage[] {
    return JSON.parse(this.files.get("messages") ?? "[]");
  }

  say(content: string) {
    return this.#run([...this.messages, { role: "user", content }]);
  }

  wake(callback: SignedCallback) {
    return this.#run(this.messages, callback);
  }

  #calls(prompt: Prompt) {
    this.step("the model");
    if (this.failures && this.failures--) throw new Error("the model is overloaded");
    const parts = prompt.flatMap((it) => (typeof it.content === "string" ? [] : [...it.content]));
    const made = parts.flatMap((it) => (it.type === "tool-call" ? [it.toolCallId] : []));
    const last = parts.at(-1);
    if (last?.type === "text" && last.text.startsWith("[")) {
      const inputs: object[] = JSON.parse(last.text);
      return Object.fromEntries(inputs.map((it, n) => [`c${made.length + n}`, it]));
    }
    const results = parts.flatMap((it) => (it.type === "tool-result" ? [it] : []));
    const told = (id: string) => JSON.stringify(results.find((it) => it.toolCallId === id)?.output);
    this.note("told", made.map(told));
    return {};
  }

  async #run(earlier: ModelMessage[], signed?: SignedCallback) {
    const askfirst = new AskFirst({
      ...this.settings,
      onAsk() {},
      fetch: async (url, request) => {
        this.step(`sending ${basename(String(url))}`);
        const response = await fetch(url, request);
        this.step(`got ${basename(String(url))}`);
        return response;
      },
    });
    const refund = tool({
      inputSchema: this.inputSchema,
      execute: async (input, call) => {
        this.step("before the tool");
        this.inputs.push(input);
        this.note("runs", { order: input.order, decision: approvalOf(call).decision_id });
        await this.step("after the tool");
        if (input.order < 0) throw new Error("the bank refused");
        return { paid: input.order };
      },
    });
    const options = { session: basename(this.directory), editable: true, store: this.store };
    const { resume, ...guarded } = guardTools(askfirst, { refund }, options);
    const messages = await resume(earlier, signed && (await askfirst.verify(signed)));
    if (!messages) return;
    const model = scripted("refund", (prompt) => this.#calls(prompt));
    const call = { model, messages, ...guarded, stopWhen: stepCountIs(5) };
    const result = this.isStreamed ? streamText({ ...call, onError() {} }) : await generateText(call);
    if ("stream" in result) {
      for await (const part of result.stream) if (part.type === "error") throw part.error;
    }
    this.step("before saving");
    this.files.set("messages", JSON.stringify([...messages, ...(await result.responseMessages)]));
  }
}

// What a call came to: how the model is told, and how it is kept until the messages are saved.

import type { JSONValue, Tool, ToolResultPart } from "ai";
import { parse, stringify } from "./json.js";
import type { Reply } from "./types.js";

const MOST_IN_MEMORY = 1000;

/** Stands between a tool's result and the note of whoever approved it. */
export const NOTE = "\nTheir note: ";

export const LOST =
  "The result of this call was lost, and it may have run. " +
  "Do not call it again before you have checked what it did.";

/** Text by key, as in a `Map`, Keyv or a Redis client. */
export interface Store {
  get(key: string): string | null | undefined | Promise<string | null | undefined>;
  set(key: string, value: string): unknown;
}

export type Ending =
  | { type: "output"; output: unknown; remarks: string }
  | { type: "error" | "denied"; message: string };

const recent = new Map<string, string>();

export const inMemory: Store = {
  get: (key) => recent.get(key),
  set(key, value) {
    recent.set(key, value);
    const [oldest] = recent.keys();
    if (oldest && recent.size > MOST_IN_MEMORY) recent.delete(oldest);
  },
};

/** The endings of one conversation's asks. */
export class Endings {
  constructor(
    private readonly store: Store,
    private readonly session: string,
  ) {}

  async get(askId: string): Promise<Ending | undefined> {
    const text = await this.store.get(`askfirst:${askId}:${this.session}`);
    return text ? (parse(text) as Ending) : undefined;
  }

  async keep(askId: string | undefined, ending: Ending): Promise<void> {
    try {
      if (askId) await this.store.set(`askfirst:${askId}:${this.session}`, stringify(ending));
    } catch (error) {
      // Throwing now would lose the very result that was to be kept.
      console.warn(`askfirst: the result of ${askId} was not kept: ${String(error)}`);
    }
  }
}

/** What the model could not know from a tool's result, to put after it. */
export function remarksOn(reply: Reply): string {
  const edit = reply.edited
    ? `\nA person edited the arguments. It ran with: ${stringify(reply.args)}`
    : "";
  return edit + (reply.note ? NOTE + reply.note : "");
}

/** What the model is told of an ending. */
export async function forModel(
  tool: Tool | undefined,
  { toolCallId, input }: { toolCallId: string; input: unknown },
  ending: Ending,
): Promise<ToolResultPart["output"]> {
  if (ending.type !== "output") {
    return ending.type === "denied"
      ? { type: "execution-denied", reason: ending.message }
      : { type: "error-text", value: ending.message };
  }
  const { output, remarks } = ending;
  const told: ToolResultPart["output"] =
    (await tool?.toModelOutput?.({ toolCallId, input, output })) ??
    (typeof output === "string"
      ? { type: "text", value: output }
      : { type: "json", value: JSON.parse(JSON.stringify(output) ?? "null") as JSONValue });
  if (!remarks) return told;
  switch (told.type) {
    case "text":
    case "error-text":
      return { ...told, value: told.value + remarks };
    case "json":
    case "error-json":
      return { ...told, value: { result: told.value, askfirst: remarks.trim() } };
    case "content":
      return { ...told, value: [...told.value, { type: "text", text: remarks }] };
    default:
      return told;
  }
}

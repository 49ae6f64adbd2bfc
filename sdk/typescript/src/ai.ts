// Pauses a run of the Vercel AI SDK, as one of its tool approval requests, until a person has answered.

import {
  asSchema,
  type ModelMessage,
  type Schema,
  type ToolApprovalResponse,
  type ToolApprovalStatus,
  type ToolSet,
} from "ai";
import { type AskFirst, claim, whoseOf } from "./client.js";
import { AskFirstError } from "./errors.js";
import { isObject, parse, stringify } from "./json.js";
import type { Callback, Reply, ToolOptions } from "./types.js";

const WAITING = "askfirst is waiting for a person: ";
const NO_YES = "Not run: askfirst has not approved this call.";

export interface GuardToolsOptions extends ToolOptions {
  /** What you save the messages under. It comes back as the callback's `session`. */
  session: string;
  metadata?: Record<string, unknown>;
}

export interface GuardedTools<Tools extends ToolSet> {
  /** Give both of these to `generateText`, `streamText` or `ToolLoopAgent`. */
  tools: Tools;
  toolApproval: Record<keyof Tools, Approve>;
  /**
   * Picks up the answers that the saved `messages` wait for, and gives the messages to go on with,
   * using these same `tools`. Gives nothing if an ask is still open, or if nothing waited.
   * Throws `AskFirstError` if askfirst should call again.
   */
  resume(messages: ModelMessage[], callback: Callback): Promise<ModelMessage[] | undefined>;
}

type Approve = (
  input: unknown,
  call: { toolCallId: string; messages: ModelMessage[] },
) => Promise<ToolApprovalStatus>;

/** Makes each of `tools` run only on a yes. Call it for each run of a conversation. */
export function guardTools<Tools extends ToolSet>(
  askfirst: AskFirst,
  tools: Tools,
  options: GuardToolsOptions,
): GuardedTools<Tools> {
  // The yeses that were picked up and not used yet. They are never saved, so an approval that a
  // client wrote into the messages lets nothing run.
  const yeses = new Map<string, Reply>();
  let whose = whoseOf(options);
  const guarded: ToolSet = {};
  const toolApproval: Record<string, Approve> = {};

  for (const [name, tool] of Object.entries(tools)) {
    const { execute } = tool;
    if (!execute) throw new TypeError(`${name} cannot be guarded: it has no execute function`);
    const schema = asSchema(tool.inputSchema);

    toolApproval[name] = async (input, { toolCallId, messages }) => {
      // The SDK asks again about a call that the messages say is approved.
      if (yeses.has(`${name} ${toolCallId}`)) return "approved";
      if (isResumed(messages, toolCallId)) return { type: "denied", reason: NO_YES };
      const reply = await askfirst.ask(name, input as Record<string, unknown>, {
        args_schema: options.editable ? await schemaOfCard(schema, input) : undefined,
        ...options,
        ...whose,
        call_id: toolCallId,
        // This keeps the call from sharing an ask with its twin in another conversation.
        metadata: { ...options.metadata, session: options.session, tool_call_id: toolCallId },
        wait: 0,
      });
      if (reply.ask) return { type: "user-approval", reason: WAITING + reply.ask.url };
      if (!reply.approved) return { type: "denied", reason: reply.message };
      yeses.set(`${name} ${toolCallId}`, reply);
      return "approved";
    };

    const onAYes: typeof execute = async (input, call) => {
      const reply = yeses.get(`${name} ${call.toolCallId}`);
      yeses.delete(`${name} ${call.toolCallId}`);
      if (!reply) throw new Error(NO_YES);
      const output = await askfirst.run(reply, async (args) =>
        finalOutput(await execute((await asApproved(schema, input, args)) as never, call as never)),
      );
      return forModel(reply, output);
    };
    guarded[name] = { ...tool, execute: onAYes } as typeof tool;
  }

  async function resume(messages: ModelMessage[], callback: Callback) {
    if (!isObject(callback.metadata) || !callback.metadata.tool_call_id) return;
    const { session = options.session } = callback.metadata;
    if (session !== options.session) {
      throw new TypeError(`The callback is for the session ${String(session)}, and not this one`);
    }
    // The rest of the run is for the same user as the call that paused it.
    if (callback.user) whose = { user: callback.user, ...whose };
    const paused = pausedCalls(messages);
    if (!paused.some((it) => it.askId === callback.id)) {
      if ((await askfirst.state(callback.id)) !== "answered") return;
      const why =
        "The ask has an answer, but the messages do not wait on it. They may not be saved yet.";
      throw new AskFirstError(why, "not_paused");
    }
    // The SDK goes on only once every call has its response, so the last callback does the work.
    const states = await Promise.all(paused.map((it) => askfirst.state(it.askId)));
    if (states.includes("open")) return;

    const content: ToolApprovalResponse[] = [];
    for (const { askId, approvalId, toolCallId, tool } of paused) {
      // Once a yes is in hand, failing would lose it, so any later error is a no for its own call.
      const reply = yeses.size
        ? await askfirst.pickup(askId, { tool, ...whose })
        : await claim(askfirst, askId, { tool, ...whose });
      // A vote that no longer counts has opened the ask again.
      if (reply.ask && !yeses.size) return;
      // Of callbacks that race or repeat, only the one that picks up the first answer goes on.
      if (reply.status === "closed" && !yeses.size && (await askfirst.state(askId)) === "picked_up")
        return;
      if (reply.approved) yeses.set(`${tool} ${toolCallId}`, reply);
      const { approved, message } = reply;
      content.push({
        type: "tool-approval-response",
        approvalId,
        approved,
        reason: approved ? undefined : message,
      });
    }
    return [...messages, { role: "tool" as const, content }];
  }

  return {
    tools: guarded as Tools,
    toolApproval: toolApproval as Record<keyof Tools, Approve>,
    resume,
  };
}

// The SDK hands over what a tool's schema has made of the model's arguments, and the card shows
// that. A schema may transform, as from euros to cents, so its output need not be valid input.

/** What an edit must fit: the tool's own schema, or just the fields' types if the card cannot fit that. */
async function schemaOfCard(schema: Schema, input: unknown): Promise<unknown> {
  const shown = parse(stringify(input));
  if ((await schema.validate?.(shown))?.success !== false || !isObject(shown)) {
    return schema.jsonSchema;
  }
  const typeOf = (it: unknown) =>
    ["string", "number", "boolean"].includes(typeof it) ? { type: typeof it } : {};
  const fields = Object.entries(shown).map(([name, it]) => [name, typeOf(it)]);
  return {
    type: "object",
    properties: Object.fromEntries(fields),
    required: Object.keys(shown),
    additionalProperties: false,
  };
}

/** The `approved` arguments. The schema checks an edit and may restore a `Date`, but changes no value. */
async function asApproved(schema: Schema, input: unknown, approved: Record<string, unknown>) {
  if (stringify(approved) === stringify(input)) return input;
  const checked = await schema.validate?.(approved);
  if (checked?.success === false && (await schema.validate?.(parse(stringify(input))))?.success) {
    throw checked.error;
  }
  const sources = [input, checked?.success && checked.value].filter(isObject);
  const fields = Object.entries(approved).map(([name, value]) => {
    const isSame = (it: unknown) => it !== undefined && stringify(it) === stringify(value);
    return [name, sources.map((it) => it[name]).find(isSame) ?? value];
  });
  return Object.fromEntries(fields) as unknown;
}

function partsOf(messages: ModelMessage[]) {
  return messages.flatMap((it) => (typeof it.content === "string" ? [] : [...it.content]));
}

/** Whether the last message answers an approval request for this call, which has no result yet. */
function isResumed(messages: ModelMessage[], toolCallId: string): boolean {
  const last = partsOf(messages.slice(-1));
  if (last.some((it) => it.type === "tool-result" && it.toolCallId === toolCallId)) return false;
  const answered = last.flatMap((it) =>
    it.type === "tool-approval-response" ? [it.approvalId] : [],
  );
  return partsOf(messages).some(
    (it) =>
      it.type === "tool-approval-request" &&
      it.toolCallId === toolCallId &&
      answered.includes(it.approvalId),
  );
}

/** The calls that wait on an ask. The link in the request's reason names it. */
function pausedCalls(messages: ModelMessage[]) {
  const parts = partsOf(messages);
  return parts.flatMap((request) => {
    if (request.type !== "tool-approval-request" || !request.reason?.startsWith(WAITING)) return [];
    const { approvalId, toolCallId } = request;
    const askId = /\/pending\/([0-9a-f]{32})/.exec(request.reason)?.[1];
    const call = parts.findLast((it) => it.type === "tool-call" && it.toolCallId === toolCallId);
    const isAnswered = parts.some(
      (it) => it.type === "tool-approval-response" && it.approvalId === approvalId,
    );
    if (!askId || isAnswered || call?.type !== "tool-call") return [];
    return [{ askId, approvalId, toolCallId, tool: call.toolName }];
  });
}

/** A tool that streams has run only once it has given its last value. */
async function finalOutput(output: unknown): Promise<unknown> {
  if (!isObject(output) || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>);
  return last;
}

/** Adds to a tool's text what the model could not know otherwise. */
function forModel(reply: Reply, output: unknown): unknown {
  if (typeof output !== "string") return output;
  const edit = reply.edited
    ? `\nA person edited the arguments. It ran with: ${stringify(reply.args)}`
    : "";
  return output + edit + (reply.note ? `\nTheir note: ${reply.note}` : "");
}

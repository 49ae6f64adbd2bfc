// Pauses a run of the Vercel AI SDK, as one of its tool approval requests, until a person has answered.

import {
  asSchema,
  jsonSchema,
  type ModelMessage,
  type Tool,
  type ToolApprovalResponse,
  type ToolApprovalStatus,
  type ToolSet,
} from "ai";
import { asApproved, schemaOfCard } from "./ai-input.js";
import { isResumed, type PausedCall, pausedCalls, WAITING } from "./ai-messages.js";
import { type Ending, Endings, forModel, inMemory, LOST, remarksOn } from "./ai-results.js";
import type { Store } from "./ai-results.js";
import { type AskFirst, claim, whoseOf } from "./client.js";
import { AskFirstError } from "./errors.js";
import { isObject, stringify } from "./json.js";
import type { AskDetails, Callback, Reply, ToolOptions, Whose } from "./types.js";

export type { Store };

const NO_YES = "Not run: askfirst has not approved this call.";
const MOVED_ON =
  "Not run: the conversation went on while this call waited, so its ask was cancelled. " +
  "Tell the user that it will not run, unless you have already.";
/** How long after it asks a run may take to be saved. */
const SAVED_WITHIN_MS = 300_000;

export interface GuardToolsOptions extends ToolOptions {
  /** What you save the messages under. It comes back as the callback's `session`. */
  session: string;
  metadata?: Record<string, unknown>;
  /** Keeps results for a run that fails before it is saved. By default the latest are in memory. */
  store?: Store;
}

export interface GuardedTools<Tools extends ToolSet> {
  /** Give both of these to `generateText`, `streamText` or `ToolLoopAgent`. */
  tools: Tools;
  toolApproval: Record<keyof Tools, Approve>;
  /**
   * Gives the messages to go on with, using these same `tools`. It picks up the answers that
   * `messages` wait for, and cancels the asks that a later message has left behind.
   * Gives nothing if an ask is still open, or if nothing waited on `callback`.
   * Throws `AskFirstError` if askfirst should call again.
   */
  resume(messages: ModelMessage[], callback?: Callback): Promise<ModelMessage[] | undefined>;
}

type Approve = (
  input: unknown,
  call: { toolCallId: string; messages: ModelMessage[] },
) => Promise<ToolApprovalStatus>;

/** A call that the SDK may execute: on a yes, or to give what an earlier attempt came to. */
type Cleared = { paused?: PausedCall } & ({ yes: Reply } | { earlier: Ending });

const approvals = new WeakMap<object, Reply>();
// The asks that this process is working on. A callback that repeats meanwhile must not take that
// work for a run that has failed.
const pickingUp = new Set<string>();
const running = new Set<string | undefined>();

/** The yes that a guarded tool runs on, given the second argument of its `execute`. */
export function approvalOf(call: object): Reply {
  const reply = approvals.get(call);
  if (!reply) throw new TypeError("Give the second argument of a guarded tool's execute");
  return reply;
}

/** Makes each of `tools` run only on a yes. Call it for each run of a conversation. */
export function guardTools<Tools extends ToolSet>(
  askfirst: AskFirst,
  tools: Tools,
  options: GuardToolsOptions,
): GuardedTools<Tools> {
  const run = new Run(askfirst, tools, options);
  const each = (make: (name: string, tool: Tool) => unknown) =>
    Object.fromEntries(Object.entries(tools).map(([name, it]) => [name, make(name, it as Tool)]));
  return {
    tools: each((name, tool) => run.guard(name, tool)) as Tools,
    toolApproval: each((name, tool) => run.approver(name, tool)) as Record<keyof Tools, Approve>,
    resume: (messages, callback) => run.resume(messages, callback),
  };
}

class Run {
  // These are never saved, so an approval that a client wrote into the messages lets nothing run.
  readonly #cleared = new Map<string, Cleared>();
  readonly #options: Omit<GuardToolsOptions, "store">;
  readonly #endings: Endings;
  #whose: Whose;

  constructor(
    private readonly askfirst: AskFirst,
    private readonly tools: ToolSet,
    { store = inMemory, ...options }: GuardToolsOptions,
  ) {
    this.#options = options;
    this.#endings = new Endings(store, options.session);
    this.#whose = whoseOf(options);
  }

  approver(name: string, tool: Tool): Approve {
    const options = this.#options;
    const schema = asSchema(tool.inputSchema);
    return async (input, { toolCallId, messages }) => {
      // The SDK asks again about a call that the messages say is approved.
      if (this.#cleared.has(`${name} ${toolCallId}`)) return "approved";
      if (isResumed(messages, toolCallId)) return { type: "denied", reason: NO_YES };
      const reply = await this.askfirst.ask(name, input as Record<string, unknown>, {
        args_schema: options.editable ? await schemaOfCard(schema, input) : undefined,
        ...options,
        ...this.#whose,
        call_id: toolCallId,
        // This keeps the call from sharing an ask with its twin in another conversation.
        metadata: { ...options.metadata, session: options.session, tool_call_id: toolCallId },
        wait: 0,
      });
      if (reply.ask) return { type: "user-approval", reason: WAITING + reply.ask.url };
      if (!reply.approved) return { type: "denied", reason: reply.message };
      this.#cleared.set(`${name} ${toolCallId}`, { yes: reply });
      return "approved";
    };
  }

  guard(name: string, tool: Tool): Tool {
    const { execute } = tool;
    if (!execute) throw new TypeError(`${name} cannot be guarded: it has no execute function`);
    const schema = asSchema(tool.inputSchema);
    const remarks = new Map<string, string>();

    // The SDK runs a resumed call only if the schema gives exactly the saved input again. One that
    // makes a `Date` or a random default never does, and the yes would be used up for nothing.
    const validate = async (value: unknown) => {
      const isThis = (it?: PausedCall) =>
        it?.tool === name && stringify(it.modelInput) === stringify(value);
      const paused = [...this.#cleared.values()]
        .map((it) => it.paused)
        .find((it) => it && !validated.has(it) && isThis(it));
      if (!paused) return (await schema.validate?.(value)) ?? { success: true as const, value };
      validated.add(paused);
      return { success: true as const, value: paused.input };
    };
    const validated = new WeakSet<PausedCall>();

    const onAYes = async (given: unknown, call: Parameters<typeof execute>[1]) => {
      const cleared = this.#cleared.get(`${name} ${call.toolCallId}`);
      this.#cleared.delete(`${name} ${call.toolCallId}`);
      if (!cleared) throw new Error(NO_YES);
      const { ending, failure } =
        "earlier" in cleared
          ? { ending: cleared.earlier, failure: undefined }
          : await this.#execute(cleared.yes, async (args) => {
              const again = cleared.paused && (await schema.validate?.(cleared.paused.modelInput));
              const input = await asApproved(schema, again?.success ? again.value : given, args);
              approvals.set(call, cleared.yes);
              return finalOutput(await execute(input, call));
            });
      if (ending.type !== "output") throw failure ?? new Error(ending.message);
      // Text carries the remarks itself, so that they outlast a chat's own copy of the messages.
      const isText = typeof ending.output === "string" && !tool.toModelOutput;
      remarks.set(call.toolCallId, isText ? "" : ending.remarks);
      return isText ? String(ending.output) + ending.remarks : ending.output;
    };

    const toModelOutput = (call: { toolCallId: string; input: unknown; output: unknown }) => {
      const added = remarks.get(call.toolCallId) ?? "";
      return forModel(tool, call, { type: "output", output: call.output, remarks: added });
    };
    const inputSchema = jsonSchema(() => schema.jsonSchema, { validate });
    return { ...tool, inputSchema, execute: onAYes, toModelOutput } as Tool;
  }

  /** Runs a tool on a yes, and keeps what came of it before the model hears. */
  async #execute(yes: Reply, work: (args: unknown) => Promise<unknown>) {
    const remarks = remarksOn(yes);
    running.add(yes.ask_id);
    try {
      const ending = await this.askfirst.run(yes, async (args) => {
        const done: Ending = { type: "output", output: await work(args), remarks };
        await this.#endings.keep(yes.ask_id, done);
        return done;
      });
      return { ending, failure: undefined };
    } catch (cause) {
      const message = (cause instanceof Error ? cause.message : String(cause)) + remarks;
      const ending: Ending = { type: "error", message };
      await this.#endings.keep(yes.ask_id, ending);
      return { ending, failure: remarks ? new Error(message, { cause }) : cause };
    } finally {
      running.delete(yes.ask_id);
    }
  }

  async resume(saved: ModelMessage[], callback?: Callback): Promise<ModelMessage[] | undefined> {
    if (callback) {
      if (!isObject(callback.metadata) || !callback.metadata.tool_call_id) return;
      const { session = this.#options.session } = callback.metadata;
      if (session !== this.#options.session) {
        throw new TypeError(`The callback is for the session ${String(session)}, and not this one`);
      }
    }
    const calls = pausedCalls(saved);
    const paused = calls.filter((it) => it.place === saved.length);
    const messages = [...saved];
    for (const call of calls.filter((it) => it.place < saved.length).reverse()) {
      const { toolCallId, tool: toolName } = call;
      const output = await forModel(this.tools[toolName] as Tool, call, await this.#abandon(call));
      const result = { type: "tool-result" as const, toolCallId, toolName, output };
      messages.splice(call.place, 0, { role: "tool", content: [result] });
    }
    if (callback && !paused.some((it) => it.askId === callback.id)) {
      await this.#unawaited(callback.id);
      return;
    }
    if (!paused.length) return messages;
    const content = await this.#pickUp(paused);
    return content && [...messages, { role: "tool", content }];
  }

  /** The call's ask. Messages may come from a browser, so one of another conversation is refused. */
  async #look({ askId }: PausedCall): Promise<AskDetails> {
    const ask = await this.askfirst.look(askId);
    const isOthers = "user" in this.#whose && (ask.user ?? null) !== this.#whose.user;
    if (ask.session === this.#options.session && !isOthers) return ask;
    throw new AskFirstError("The ask is another user's or conversation's.", "not_found", 404);
  }

  /** Cancels the ask of a call that the conversation has left behind. */
  async #abandon(call: PausedCall): Promise<Ending> {
    try {
      const { state } = await this.#look(call);
      if (state === "open" || state === "answered") await this.askfirst.cancel(call.askId);
      if (state !== "picked_up") return { type: "denied", message: MOVED_ON };
      return (await this.#endings.get(call.askId)) ?? { type: "error", message: LOST };
    } catch (error) {
      if (!(error instanceof AskFirstError)) throw error;
      console.warn(`askfirst: the ask ${call.askId} was not cancelled: ${error.message}`);
      return { type: "error", message: LOST };
    }
  }

  /** Deals with an ask that the messages do not wait on. */
  async #unawaited(askId: string): Promise<void> {
    const { state, created_at } = await this.askfirst.look(askId);
    if (state !== "answered") return;
    if (Date.now() - Date.parse(created_at) > SAVED_WITHIN_MS) return this.askfirst.cancel(askId);
    const why =
      "The ask has an answer, but the messages do not wait on it. They may not be saved yet.";
    throw new AskFirstError(why, "not_paused");
  }

  /** The SDK goes on only once every call has its response, so the last callback does the work. */
  async #pickUp(paused: PausedCall[]): Promise<ToolApprovalResponse[] | undefined> {
    const asks = await Promise.all(paused.map((it) => this.#look(it)));
    if (asks.some((it) => it.state === "open" || pickingUp.has(it.id))) return;
    if (asks.some((it) => running.has(it.id))) {
      throw new AskFirstError("This conversation is still running.", "busy");
    }
    // The rest of the run is for the same user as the calls that paused it.
    if (asks[0]?.user) this.#whose = { user: asks[0].user, ...this.#whose };
    for (const { id } of asks) pickingUp.add(id);
    try {
      const responses: ToolApprovalResponse[] = [];
      for (const [index, call] of paused.entries()) {
        const found =
          asks[index]?.state === "picked_up"
            ? ((await this.#endings.get(call.askId)) ?? { type: "error" as const, message: LOST })
            : await this.#answerTo(call);
        if (!found) return;
        const reason = "type" in found && found.type === "denied" ? found.message : undefined;
        if (reason === undefined) {
          const cleared = "type" in found ? { earlier: found } : { yes: found };
          this.#cleared.set(`${call.tool} ${call.toolCallId}`, { ...cleared, paused: call });
        }
        const { approvalId } = call;
        const approved = reason === undefined;
        responses.push({ type: "tool-approval-response", approvalId, approved, reason });
      }
      return responses;
    } finally {
      for (const { id } of asks) pickingUp.delete(id);
    }
  }

  /** A yes, or the no that the model is told. Nothing if this callback is not the one to go on. */
  async #answerTo({ askId, tool }: PausedCall): Promise<Reply | Ending | undefined> {
    // Once a yes is in hand, stopping would lose it, so any later error is a no for its own call.
    const hasYes = [...this.#cleared.values()].some((it) => "yes" in it);
    const expected = { tool, ...this.#whose };
    const reply = hasYes
      ? await this.askfirst.pickup(askId, expected)
      : await claim(this.askfirst, askId, expected);
    if (reply.approved) return reply;
    // A vote that no longer counts has opened the ask again.
    if (reply.ask && !hasYes) return;
    if (reply.status === "closed") {
      const state = await this.askfirst.state(askId).catch(() => undefined);
      // Of callbacks that race, only the one that picks up the first answer goes on.
      if (state === "picked_up" && !hasYes) return;
      if (state !== "closed") return { type: "error", message: LOST };
    }
    const ending: Ending = { type: "denied", message: reply.message };
    await this.#endings.keep(askId, ending);
    return ending;
  }
}

/** A tool that streams has run only once it has given its last value. */
async function finalOutput(output: unknown): Promise<unknown> {
  if (!isObject(output) || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>);
  return last;
}

import { type CallbackRequest, Verifier } from "./callbacks.js";
import { AskFirstError, BadCallback, NotApproved, refusal } from "./errors.js";
import { Http, type Sending, setting, sleep } from "./http.js";
import { isObject, parse as parseJson, stringify } from "./json.js";
import type {
  Ask,
  AskDetails,
  Callback,
  QuestionOptions,
  Reply,
  Result,
  State,
  Status,
  ToolOptions,
  Whose,
} from "./types.js";

/** Short enough for a proxy's usual limit. */
const HOLD_SECONDS = 25;

const KNOWN: Record<Exclude<Status, "error">, true> = {
  approved: true,
  awaiting_approval: true,
  declined: true,
  rejected: true,
  halted: true,
  answered: true,
  expired: true,
  closed: true,
  no_opinion: true,
};

export interface Settings {
  /** ASKFIRST_URL, if absent. */
  url?: string;
  /** The agent's key; ASKFIRST_KEY, if absent. */
  key?: string;
  /** ASKFIRST_CALLBACK_SECRET, if absent. */
  callbackSecret?: string;
  /** How often a request is sent again after a 429, a 503 or a network error; 4 if absent. */
  retries?: number;
  /** Gets each open ask, to pass its link on. By default the link is printed on stderr. */
  onAsk?: (ask: Ask) => unknown;
  fetch?: typeof fetch;
}

export interface Waiting {
  /** The most seconds to wait for a person. */
  wait?: number;
  /** Ends the wait with a no. The ask stays open. */
  signal?: AbortSignal;
}

export interface GuardOptions<Args> extends ToolOptions {
  /** Checks the approved arguments, which a person may have edited, such as a Zod schema's `parse`. */
  parse?: (args: unknown) => Args;
}

/** A function that runs only on a yes. */
export interface Guarded<Args, Value> {
  /** Asks, waits, and runs. Throws `NotApproved` for anything but a yes. */
  (args: Args, options?: ToolOptions & Waiting): Promise<Value>;
  /** Asks without waiting. It runs now if no person is needed, or else later, in `resume`. */
  start(args: Args, options?: ToolOptions): Promise<Result<Value>>;
  /** Runs it if that ask is about this function, and has a yes waiting. */
  pickup(askId: string, options?: Waiting & Whose): Promise<Result<Value>>;
}

function printLink({ url, waits_for_user }: Ask): void {
  if (!waits_for_user) console.error(`askfirst: waiting for a person to answer: ${url}`);
}

function askPath(id: string): string {
  return `/v1/asks/${encodeURIComponent(id)}`;
}

/** What a pickup must be about. */
interface Expected extends Whose {
  tool?: string;
}

/** A `user` that is there but `undefined` stays there, so that it is refused. */
export function whoseOf(options: Whose): Whose {
  return "user" in options ? { user: options.user } : {};
}

/** One agent's client. */
export class AskFirst {
  readonly #http: Http;
  readonly #verifier?: Verifier;
  readonly #onAsk: (ask: Ask) => unknown;
  readonly #guarded = new Map<string, (askId: string) => Promise<Result>>();

  constructor({ url, key, callbackSecret, retries = 4, onAsk, fetch }: Settings = {}) {
    const base = setting(url, "ASKFIRST_URL").replace(/\/+$/, "");
    this.#http = new Http(base, setting(key, "ASKFIRST_KEY"), retries, fetch ?? globalThis.fetch);
    const secret = setting(callbackSecret, "ASKFIRST_CALLBACK_SECRET");
    if (secret) this.#verifier = new Verifier(secret);
    this.#onAsk = onAsk ?? printLink;
  }

  /** Asks to run a tool, and waits until the ask ends, or for `wait` seconds. */
  async ask<Args extends object>(
    tool: string,
    args: Args,
    options: ToolOptions & Waiting = {},
  ): Promise<Reply<Args>> {
    const reply = await this.#ask({ ...options, kind: "tool", tool, args });
    return { ...reply, tool } as Reply<Args>;
  }

  /** Asks a question. The reply has its `answer`, or the `values` of its `form`. */
  question(question: string, options: QuestionOptions & Waiting = {}): Promise<Reply> {
    return this.#ask({ ...options, kind: "question", question });
  }

  /**
   * Makes a function run only on a yes, with the approved arguments, and report how it went.
   * Its second argument is that yes, which has the `receipt` and the `decision_id`.
   */
  guard<Args extends object, Value>(
    tool: string,
    run: (args: Args, approval: Reply) => Value | Promise<Value>,
    { parse = (args) => args as Args, ...usual }: GuardOptions<Args> = {},
  ): Guarded<Args, Value> {
    if (this.#guarded.has(tool)) throw new Error(`Another function is already guarded as ${tool}`);
    const finish = async (reply: Reply): Promise<Result<Value>> =>
      reply.approved
        ? { ran: true, reply, value: await this.run(reply, () => run(parse(reply.args), reply)) }
        : { ran: false, reply };
    const expected = { tool, ...whoseOf(usual) };
    this.#guarded.set(tool, async (askId) => finish(await claim(this, askId, expected)));
    const attempt = async (args: Args, options?: ToolOptions & Waiting) => {
      // Nobody is asked about arguments that the function would refuse.
      parse(parseJson(stringify(args)));
      return finish((await this.ask(tool, args, { ...usual, ...options })) as Reply);
    };
    const call = async (args: Args, options?: ToolOptions & Waiting) => {
      const result = await attempt(args, options);
      if (!result.ran) throw new NotApproved(result.reply);
      return result.value;
    };
    return Object.assign(call, {
      start: (args: Args, options?: ToolOptions) => attempt(args, { ...options, wait: 0 }),
      pickup: async (askId: string, options?: Waiting & Whose) =>
        finish(await this.pickup(askId, { ...expected, ...options, tool })),
    });
  }

  /** A whole route for the callback, where a server takes `Request` and gives `Response`. */
  readonly handler = async (request: CallbackRequest): Promise<Response> => {
    try {
      await this.resume(request);
    } catch (error) {
      if (error instanceof BadCallback) return new Response(error.message, { status: 401 });
      throw error;
    }
    return new Response(null, { status: 204 });
  };

  /**
   * Handles a callback: picks the answer up, and on a yes runs the guarded function.
   * Throws `BadCallback`, what the function threw, or `AskFirstError` if askfirst should call again.
   */
  async resume(request: CallbackRequest): Promise<Result> {
    const { id } = await this.verify(request);
    const ask = await this.#http.send("GET", askPath(id));
    if (ask.kind === "question") return { ran: false, reply: await claim(this, id) };
    // A tool of an MCP server or of a vendor may share a name with one of ours.
    const tool = typeof ask.tool === "string" && !ask.server && !ask.connection ? ask.tool : "";
    const finish = this.#guarded.get(tool);
    if (finish) return finish(id);
    const why = `No function that is guarded here can ${String(ask.summary)}. Nothing was picked up.`;
    return { ran: false, reply: refusal(new AskFirstError(why, "unknown_tool")) };
  }

  /** Reads a callback. Throws `BadCallback` if it is forged, replayed or stale. */
  async verify(request: CallbackRequest): Promise<Callback> {
    if (this.#verifier) return this.#verifier.verify(request);
    throw new Error("Give the callback's secret as callbackSecret or in ASKFIRST_CALLBACK_SECRET");
  }

  /** Picks an answer up. Name the `tool` and `user`, and a yes for any other is refused. */
  async pickup(
    askId: string,
    { tool, wait = 0, signal, ...more }: Waiting & Expected = {},
  ): Promise<Reply> {
    const expected = { tool, ...whoseOf(more) };
    // A key that two executions shared would give both of them the yes.
    const sending = { key: crypto.randomUUID(), signal };
    return this.#wait(await this.#pickup(askId, expected, 0, sending), expected, wait, sending);
  }

  /** Looks at an ask, and picks nothing up. Throws `AskFirstError`. */
  async look(askId: string): Promise<AskDetails> {
    return (await this.#http.send("GET", askPath(askId))) as unknown as AskDetails;
  }

  /** The `state` that `look` gives. */
  async state(askId: string): Promise<State> {
    return (await this.look(askId)).state;
  }

  /** Closes an ask that has not been picked up. Throws `AskFirstError`. */
  async cancel(askId: string): Promise<void> {
    await this.#http.send("DELETE", askPath(askId));
  }

  /** Does what `reply` approved, and puts on the record how that went. Throws `NotApproved` for a no. */
  async run<Args, Value>(
    reply: Reply<Args>,
    work: (args: Args) => Value | Promise<Value>,
  ): Promise<Value> {
    if (!reply.approved) throw new NotApproved(reply);
    let outcome: object = { status: "succeeded" };
    try {
      return await work(reply.args);
    } catch (failure) {
      const note = String(failure)
        .slice(0, 500)
        .replaceAll("\0", "")
        .replace(/\p{Cs}/gu, "");
      outcome = { status: "failed", note };
      throw failure;
    } finally {
      // The call has run. Throwing now would invite running it again.
      await this.#http
        .send("POST", `/v1/decisions/${reply.decision_id}/outcome`, { body: outcome })
        .catch((error) =>
          console.warn(`askfirst: the outcome of ${reply.decision_id} was not recorded: ${error}`),
        );
    }
  }

  async #ask({
    wait = Infinity,
    signal,
    ...call
  }: Waiting & Expected & Record<string, unknown>): Promise<Reply> {
    const sending = { key: crypto.randomUUID(), signal };
    const reply = await this.#decision("/v1/asks", { ...call, wait: 0 }, sending);
    if (reply.ask) await this.#onAsk(reply.ask);
    return this.#wait(reply, { tool: call.tool, ...whoseOf(call) }, wait, sending);
  }

  async #wait(
    reply: Reply,
    expected: Expected,
    wait: number,
    sending: Sending,
  ): Promise<Reply> {
    const deadline = Date.now() + wait * 1000;
    while (reply.status === "awaiting_approval" && reply.ask && Date.now() < deadline) {
      const hold = Math.min(Math.max(deadline - Date.now(), 0) / 1000, HOLD_SECONDS);
      const latest = await this.#pickup(reply.ask.id, expected, hold, sending);
      if (latest.error?.isPassing && Date.now() < Date.parse(reply.ask.expires_at)) {
        // The ask is stored, so it outlasts the server's restart.
        await sleep(1, sending.signal);
      } else {
        reply = latest;
      }
    }
    return reply;
  }

  async #pickup(id: string, expected: Expected, wait: number, sending: Sending): Promise<Reply> {
    const { tool } = expected;
    const reply = await this.#decision(`${askPath(id)}/pickup`, { ...expected, wait }, sending);
    if (!reply.approved || tool === undefined || reply.tool === tool.trim()) return reply;
    return refusal(new AskFirstError(`The answer is not about ${tool}.`, "bad_reply"));
  }

  async #decision(path: string, body: Record<string, unknown>, sending: Sending): Promise<Reply> {
    // An application that has lost its user's id must not act for everyone.
    if ("user" in body && !(typeof body.user === "string" && body.user.trim())) {
      const why = `\`user\` must be the user's id as text, and is "${String(body.user)}".`;
      return refusal(new AskFirstError(why, "invalid"));
    }
    try {
      return readReply(await this.#http.send("POST", path, { ...sending, body }));
    } catch (error) {
      if (error instanceof AskFirstError) return refusal(error);
      throw error;
    }
  }
}

/** A pickup for a callback's handler, which must fail if askfirst is to call again. */
export async function claim(askfirst: AskFirst, id: string, expected?: Expected): Promise<Reply> {
  const reply = await askfirst.pickup(id, expected);
  if (reply.error && reply.error.status !== 409) throw reply.error;
  return reply;
}

function readReply(body: Record<string, unknown>): Reply {
  if (typeof body.status !== "string" || !Object.hasOwn(KNOWN, body.status)) {
    throw new AskFirstError(`The status ${String(body.status)} is not known.`, "bad_reply");
  }
  const approved = body.status === "approved";
  if (approved && !(body.decision_id && isObject(body.args))) {
    throw new AskFirstError("The yes does not say what to run.", "bad_reply");
  }
  return { ...body, approved, error: undefined } as Reply;
}

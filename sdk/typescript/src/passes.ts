// Passes, with which your application's own users answer. This runs in your backend.

import { AskFirstError } from "./errors.js";
import { Http, setting } from "./http.js";

export interface PassesSettings {
  /** ASKFIRST_URL, if absent. */
  url?: string;
  /** A key of the agent's with the role `vouch`; ASKFIRST_VOUCH_KEY, if absent. */
  key?: string;
  retries?: number;
  fetch?: typeof fetch;
}

export interface PassOptions {
  /** The pass reaches only this ask. */
  ask_id?: string;
  /** An hour if absent, and at most that unless there is an `ask_id`. */
  seconds?: number;
}

/** Whoever has either of these can answer as the user, so keep them from the agent and from logs. */
export interface Pass {
  token: string;
  url: string;
  expires_at: string;
}

/** Take each `user` from your own sign-in, and never from a request's body or a message. */
export class Passes {
  readonly #as: (key: string) => Http;
  readonly #http: Http;

  constructor({ url, key, retries = 4, fetch = globalThis.fetch }: PassesSettings = {}) {
    const [base, vouching] = [setting(url, "ASKFIRST_URL"), setting(key, "ASKFIRST_VOUCH_KEY")];
    if (!vouching) throw new Error("Give a key that vouches as key or in ASKFIRST_VOUCH_KEY");
    this.#as = (key) => new Http(base.replace(/\/+$/, ""), key, retries, fetch);
    this.#http = this.#as(vouching);
  }

  /** Throws `AskFirstError`, with the status 404 if the ask is not this user's to answer. */
  async create(user: string, options: PassOptions = {}): Promise<Pass> {
    const body = { ...options, user: checked(user) };
    return (await this.#http.send("POST", "/v1/user-passes", { body })) as unknown as Pass;
  }

  /** Ends all of the user's passes, as when they sign out. */
  async revoke(user: string): Promise<void> {
    await this.#http.send("DELETE", `/v1/user-passes?user=${encodeURIComponent(checked(user))}`);
  }

  /** A whole route for the `src` of `<askfirst-card>`. It leads to the user's card, or is a 404. */
  async redirect(user: string, askId: string): Promise<Response> {
    const headers = { "Cache-Control": "no-store" };
    try {
      const { url } = await this.create(user, { ask_id: askId ?? "" });
      return new Response(null, { status: 303, headers: { ...headers, Location: url } });
    } catch (error) {
      if (!(error instanceof AskFirstError && [404, 422].includes(error.status ?? 0))) throw error;
      return new Response("There is nothing for you to answer here.", { status: 404, headers });
    }
  }

  /** Answers as the user, who has said so on a screen of your own that showed the whole call. */
  async answer(user: string, askId: string, body: Record<string, unknown>): Promise<void> {
    const { token } = await this.create(user, { ask_id: askId ?? "", seconds: 120 });
    await this.#as(token).send("POST", `/v1/asks/${encodeURIComponent(askId)}/answer`, { body });
  }
}

function checked(user: unknown): string {
  if (typeof user === "string" && user.trim()) return user;
  const why = `\`user\` must be the user's id as text, and is "${String(user)}".`;
  throw new AskFirstError(why, "invalid");
}

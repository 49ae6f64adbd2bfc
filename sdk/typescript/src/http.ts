// One request to the server, with its retries.

import { AskFirstError } from "./errors.js";
import { isObject, parse, stringify } from "./json.js";

const REPLY_WITHIN_MS = 60_000;
const LONGEST_REST_SECONDS = 60;

export interface Sending {
  body?: unknown;
  /** The `Idempotency-Key`, which makes a retry safe. */
  key?: string;
  signal?: AbortSignal;
}

export function setting(given: string | undefined, variable: string): string {
  const runtime = globalThis as { process?: { env?: Record<string, string | undefined> } };
  return (given ?? runtime.process?.env?.[variable] ?? "").trim();
}

export class Http {
  readonly #key: string;

  constructor(
    private readonly url: string,
    key: string,
    private readonly retries: number,
    private readonly fetch: typeof globalThis.fetch,
  ) {
    if (!/^https?:\/\//i.test(url)) {
      throw new Error(
        "Give askfirst's address, with http:// or https://, as url or in ASKFIRST_URL",
      );
    }
    if (!/^[!-~]+$/.test(key)) throw new Error("Give the agent's key as key or in ASKFIRST_KEY");
    this.#key = key;
  }

  async send(method: string, path: string, { body, key, signal }: Sending = {}) {
    const headers = {
      Authorization: `Bearer ${this.#key}`,
      "Content-Type": "application/json",
      ...(key && { "Idempotency-Key": key }),
    };
    const request = { method, headers, body: body === undefined ? body : stringify(body) };
    for (let failures = 0; ; failures++) {
      let asked: string | null = null;
      try {
        const { response, text } = await this.#exchange(path, request, signal);
        asked = response.headers.get("Retry-After");
        return method === "DELETE" && response.status === 204 ? {} : read(response, text);
      } catch (error) {
        const isPassing = error instanceof AskFirstError && error.isPassing;
        if (!isPassing || failures >= this.retries) throw error;
      }
      const backoff = 0.25 * (1 + Math.random()) * 2 ** failures;
      const rest = asked && /^\d+$/.test(asked) ? Number(asked) : backoff;
      await sleep(Math.min(rest, LONGEST_REST_SECONDS), signal);
    }
  }

  async #exchange(path: string, request: RequestInit, stop?: AbortSignal) {
    const signal = AbortSignal.any([AbortSignal.timeout(REPLY_WITHIN_MS), ...(stop ? [stop] : [])]);
    // Some runtimes refuse a `fetch` that is called as another object's method.
    const { fetch } = this;
    try {
      const response = await fetch(this.url + path, { ...request, signal, redirect: "manual" });
      return { response, text: await response.text() };
    } catch (error) {
      if (stop?.aborted) throw new AskFirstError("The wait was aborted.", "aborted");
      const cause = error instanceof Error && error.cause ? error.cause : error;
      throw new AskFirstError(`askfirst could not be reached: ${String(cause)}`, "unreachable");
    }
  }
}

function read({ ok, status }: Response, text: string): Record<string, unknown> {
  let body: unknown;
  try {
    body = parse(text);
  } catch {
    body = undefined;
  }
  if (!isObject(body)) {
    throw new AskFirstError(
      `The reply, with status ${status}, is not askfirst's.`,
      "bad_reply",
      status,
    );
  }
  if (ok) return body;
  if (body.code === "paused") {
    const why = "An admin has paused askfirst. Nothing may run until they resume it.";
    throw new AskFirstError(why, "paused", status);
  }
  const detail = String(body.detail ?? "The request was refused.");
  throw new AskFirstError(`askfirst replied ${status}: ${detail}`, String(body.code), status);
}

/** Ends early if `signal` aborts. */
export function sleep(seconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : seconds * 1000);
    signal?.addEventListener("abort", wake);
  });
}

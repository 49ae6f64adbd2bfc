import type { Reply } from "./types.js";

/** askfirst refused a request, could not be reached, or sent what cannot be read. */
export class AskFirstError extends Error {
  override name = "AskFirstError";

  constructor(
    message: string,
    /** The API's code, such as `unauthorized`; or `unreachable`, `bad_reply` and the like. */
    readonly code: string,
    /** The HTTP status, if there was one. */
    readonly status?: number,
  ) {
    super(message);
  }

  /** Whether the same request may work a little later. */
  get isPassing(): boolean {
    // A pause lasts until an admin ends it.
    if (this.code === "paused") return false;
    return this.code === "unreachable" || [429, 502, 503, 504].includes(this.status ?? 0);
  }
}

/** A callback is forged, replayed, stale or malformed. Reply with 401. */
export class BadCallback extends Error {
  override name = "BadCallback";
}

/** A guarded function did not run. The message is written for the agent's model. */
export class NotApproved extends Error {
  override name = "NotApproved";

  constructor(readonly reply: Reply) {
    super(reply.message, { cause: reply.error });
  }
}

/** The no that an error comes to. */
export function refusal(error: AskFirstError): Reply & { approved: false } {
  const message = `Not approved, so do not run it. ${error.message}`;
  return { status: "error", approved: false, message, error };
}

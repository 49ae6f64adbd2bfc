// What is sent and received. The names are those of the server's /openapi.json.

import type { AskFirstError } from "./errors.js";

/** The server's statuses, and `error` for a request that got no decision. */
export type Status =
  | "approved"
  | "awaiting_approval"
  | "declined"
  | "rejected"
  | "halted"
  | "answered"
  | "expired"
  | "closed"
  | "no_opinion"
  | "error";

export type State = "open" | "answered" | "picked_up" | "expired" | "closed";

export interface Fact {
  label: string;
  value: string;
  url?: string;
}

/** Whose call it is. */
export interface Whose {
  /** Your own id for whoever the agent works for. If the key is there, it must not be blank or `undefined`. */
  user?: string;
}

/** What any ask may have. */
export interface Options extends Whose {
  /** A line for people, under what the agent asks to do. */
  title?: string;
  /** Read-only facts for the card. */
  context?: Fact[];
  justification?: string;
  /** A ticket or thread. The card shows it, and the callback echoes it. */
  ref?: string;
  /** The agent's conversation. The same call from another one is another ask. */
  session?: string;
  /** What people call that conversation. */
  session_title?: string;
  /** All sessions are one person's, so the same call from any of them takes the answer. */
  any_session?: boolean;
  /** Up to 4 KiB of your own JSON. Replies and the callback echo it. */
  metadata?: unknown;
  call_id?: string;
  /** Seconds that the ask stays open; a day if absent. */
  ttl?: number;
  /** Nobody is there: what would be asked is declined. */
  unattended?: boolean;
}

/** What an ask to run a tool may have. */
export interface ToolOptions extends Options {
  /** The person may change the arguments. */
  editable?: boolean;
  /** A JSON Schema that an edit must fit. */
  args_schema?: unknown;
  /** If false, the card offers no standing answer. */
  remember?: boolean;
  /** The service that will act on the call. A yes then has a `receipt` for it. */
  audience?: string;
  description?: string;
  annotations?: unknown;
  version?: string;
}

export interface QuestionOptions extends Options {
  choices?: string[];
  /** A flat JSON Schema. The reply then has `values`. */
  form?: unknown;
  /** The call's own `user` answers, with a pass. */
  answered_by?: "user";
}

/** An open ask. */
export interface Ask {
  id: string;
  /** The link to give to a person. */
  url: string;
  expires_at: string;
  /** The call's own `user` is to answer, with a pass. The link is then only for staff. */
  waits_for_user?: boolean;
}

export interface ReplyFields {
  status: Status;
  /** What to do next, written for the agent's model. */
  message: string;
  /** The ask, while it is open. */
  ask?: Ask;
  ask_id?: string;
  decision_id?: string;
  decided_by?: { stage: string; person?: string; user?: string };
  tool?: string;
  /** The person changed `args`. */
  edited?: boolean;
  note?: string;
  answer?: string;
  /** The answer to a form. */
  values?: Record<string, unknown>;
  user?: string;
  metadata?: unknown;
  /** What the vendor replied, for a tool of the toolbox. */
  result?: unknown;
  /** Signed proof of the yes, for the call's `audience`. */
  receipt?: string;
  error?: AskFirstError;
}

/** A decision. `approved` is the only go, and comes with the `args` to run with. */
export type Reply<Args = Record<string, unknown>> = ReplyFields &
  ({ approved: true; args: Args } | { approved: false; args?: undefined });

/** An ask, as anyone who looks at it sees it. It never holds the answer. */
export interface AskDetails extends Ask {
  state: State;
  created_at: string;
  tool?: string;
  args?: Record<string, unknown>;
  ref?: string;
  user?: string;
  session?: string;
  metadata?: unknown;
}

/** What came of a guarded call. */
export type Result<Value = unknown> =
  { ran: true; value: Value; reply: Reply } | { ran: false; value?: undefined; reply: Reply };

/** Word that an ask was answered or has ended. It holds no answer, and is never a go. */
export interface Callback {
  type: "ask.answered" | "ask.expired" | "ask.closed";
  /** The ask's id. */
  id: string;
  state: State;
  ref?: string | null;
  user?: string | null;
  session?: string | null;
  metadata?: unknown;
}

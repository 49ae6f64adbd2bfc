// Finds the calls that wait on askfirst in a chat's messages, and keeps those that their user has confirmed.

import { isToolUIPart, type UIMessage } from "ai";
import { askIdIn } from "./ai-messages.js";
import type { AskFirst } from "./client.js";
import { AskFirstError } from "./errors.js";
import { isObject } from "./json.js";

const STILL_WAITING =
  "Not run yet: this call still waits for approval, and will run once it has that. " +
  "Do not call it again.";

export type Part = UIMessage["parts"][number];
export type WaitingPart = Extract<Part, { state: "approval-requested" | "approval-responded" }>;

/** The part and its ask, if it is a call that waits on askfirst. */
export function waitingCall(part: Part): { askId: string; part: WaitingPart }[] {
  if (!isToolUIPart(part)) return [];
  if (part.state !== "approval-requested" && part.state !== "approval-responded") return [];
  const askId = askIdIn(part.approval.requestReason);
  return askId ? [{ askId, part }] : [];
}

/** Gives nothing for an old ask that was deleted, which must not end its conversation. */
export async function lookUp(askfirst: AskFirst, askId: string) {
  return askfirst.look(askId).catch((error) => {
    if (error instanceof AskFirstError && error.status === 404) return undefined;
    throw error;
  });
}

/** A stream can change only the last message, so a call that ends late is there again. That copy counts. */
export function withoutRepeats(messages: UIMessage[]): UIMessage[] {
  const calls = messages.flatMap((it) => it.parts).filter(isToolUIPart);
  const latest = new Map(calls.map((it) => [it.approval?.id, it]));
  const counts = (part: Part) =>
    waitingCall(part).every((it) => latest.get(it.part.approval.id) === part);
  return messages.map((it) => ({ ...it, parts: it.parts.filter(counts) }));
}

/**
 * Keeps a call that its user has confirmed from being cancelled as the chat goes on. While its ask
 * is open the model is told so. After that it is `due`, and moves to the end, where calls are resumed.
 */
export async function keepConfirmed(
  askfirst: AskFirst,
  messages: UIMessage[],
  { user, session }: { user: string; session: string },
): Promise<{ kept: UIMessage[]; due: WaitingPart[] }> {
  const parts = messages.flatMap((it) => it.parts);
  const cards = parts.map((it) => it.type === "data-askfirst" && isObject(it.data) && it.data.ask);
  const last = messages.at(-1)?.parts ?? [];
  const lastStep = last.slice(last.map((it) => it.type).lastIndexOf("step-start") + 1);

  const calls: { part: WaitingPart; isOpen: boolean }[] = [];
  for (const { askId, part } of parts.flatMap(waitingCall)) {
    const ask = await lookUp(askfirst, askId);
    if (ask && ask.user !== user) {
      throw new AskFirstError("The ask is another user's.", "not_found", 404);
    }
    if (ask?.session !== session) continue;
    const isAnswered = cards.includes(askId) && !ask.waits_for_user && ask.state !== "closed";
    // No message of the user's has come after the last one, so nothing there is left behind.
    if (isAnswered || last.includes(part)) calls.push({ part, isOpen: ask.state === "open" });
  }

  // The calls of the last step go on together by themselves, unless an earlier one cuts in.
  const earlier = calls.filter((it) => !lastStep.includes(it.part));
  const moved = earlier.every((it) => it.isOpen) ? earlier : calls;
  const due = moved.filter((it) => !it.isOpen).map((it) => it.part);
  const inPlace = (part: Part): Part[] => {
    const call = moved.find((it) => it.part === part);
    if (!call) return [part];
    const told = { state: "output-error", errorText: STILL_WAITING, approval: undefined };
    return call.isOpen ? [{ ...call.part, ...told } as Part] : [];
  };
  const kept = messages.map((it) => ({ ...it, parts: it.parts.flatMap(inPlace) }));
  if (due.length) kept.push({ id: "due", role: "assistant", parts: due });
  return { kept, due };
}

// The server's side of the AI SDK's `useChat`, for a chat whose own user approves.

import {
  convertToModelMessages,
  createUIMessageStream,
  createUIMessageStreamResponse,
  getToolName,
  isToolUIPart,
  type ModelMessage,
  type TextStreamPart,
  type ToolSet,
  toUIMessageStream,
  type UIMessage,
  type UIMessageChunk,
} from "ai";
import { askIdIn, WAITING } from "./ai-messages.js";
import { NOTE } from "./ai-results.js";
import { type GuardedTools, guardTools, type GuardToolsOptions } from "./ai.js";
import { keepConfirmed, lookUp, waitingCall, withoutRepeats } from "./chat-calls.js";
import type { Part, WaitingPart } from "./chat-calls.js";
import type { AskFirst } from "./client.js";
import { AskFirstError } from "./errors.js";
import type { Passes } from "./passes.js";

/** What the browser is told of a no, whose own words may name a rule or hold a note from staff. */
const NOT_APPROVED = "Not run: it was not approved.";

/** A message whose parts of the type `data-askfirst` each name an ask that its user can answer. */
export type ChatMessage = UIMessage<unknown, { askfirst: { ask: string } }>;

export interface ChatOptions extends GuardToolsOptions {
  /** Who is signed in. Never take it from the request's body. */
  user: string;
  /** As `useChat` sent them. */
  messages: UIMessage[];
  /** With these, the answers of `addToolApprovalResponse` count as the user's. */
  passes?: Passes;
  /** Gets the messages with the reply added, to save them. */
  onEnd?: (end: { messages: UIMessage[] }) => void | PromiseLike<void>;
}

type Run<Tools extends ToolSet> = (
  given: Omit<GuardedTools<Tools>, "resume"> & { messages: ModelMessage[] },
) => { stream: ReadableStream<TextStreamPart<Tools>> };

/**
 * The response to one request of `useChat`. `run` gives what it gets to `streamText`. It is not
 * called if there is nothing to reply to yet. Messages that are not this user's get a 404.
 */
export async function streamChat<Tools extends ToolSet>(
  askfirst: AskFirst,
  tools: Tools,
  options: ChatOptions,
  run: Run<Tools>,
): Promise<Response> {
  const isMessage = (it?: UIMessage) => Array.isArray(it?.parts) && it.parts.every((it) => it?.type);
  if (!Array.isArray(options.messages) || !options.messages.every(isMessage)) {
    return new Response("`messages` must be the list that useChat sends.", { status: 400 });
  }
  try {
    return await respond(askfirst, tools, options, run);
  } catch (error) {
    const code = error instanceof AskFirstError && error.code;
    if (code === "not_found") return new Response("There is no such conversation.", { status: 404 });
    if (code === "busy") return new Response("This conversation is still running.", { status: 409 });
    throw error;
  }
}

async function respond<Tools extends ToolSet>(
  askfirst: AskFirst,
  tools: Tools,
  { messages, passes, onEnd, user, ...options }: ChatOptions,
  run: Run<Tools>,
): Promise<Response> {
  const { resume, ...guarded } = guardTools(askfirst, tools, { ...options, user });
  const [current, whose] = [withoutRepeats(messages), { user, session: options.session }];
  for (const { askId, part } of current.flatMap((it) => it.parts).flatMap(waitingCall)) {
    if (part.state !== "approval-responded") continue;
    await forward(askfirst, passes, whose, askId, part.approval);
  }
  const { kept, due } = await keepConfirmed(askfirst, current, whose);
  const next = await resume(await forModel(kept, tools));
  const waiting = (current.at(-1)?.parts ?? []).flatMap(waitingCall).map((it) => it.part);
  const stream = createUIMessageStream({
    originalMessages: messages,
    onEnd,
    execute({ writer }) {
      const last = next?.at(-1);
      // A call that stayed answered would make `sendAutomaticallyWhen` send it again and again.
      for (const it of waiting) if (it.state === "approval-responded") writer.write(requestFor(it));
      if (!next || !last || last.role === "assistant") return;
      for (const it of repeated(due.filter((it) => !waiting.includes(it)))) writer.write(it);
      for (const it of last.role === "tool" ? last.content : []) {
        if (it.type !== "tool-approval-response") continue;
        const isNews = [...waiting, ...due].some((part) => part.approval.id === it.approvalId);
        if (isNews) writer.write(withoutReason(it));
      }
      const { stream } = run({ ...guarded, messages: next });
      writer.merge(toUIMessageStream({ stream, tools }).pipeThrough(forBrowser(askfirst)));
    },
  });
  return createUIMessageStreamResponse({ stream });
}

/** Passes on what the browser says that its user pressed. Only askfirst's own reply lets a call run. */
async function forward(
  askfirst: AskFirst,
  passes: Passes | undefined,
  { user, session }: { user: string; session: string },
  askId: string,
  { approved, reason }: WaitingPart["approval"],
): Promise<void> {
  const ask = await lookUp(askfirst, askId);
  if (ask?.user !== user || ask.session !== session) return;
  try {
    if (ask.waits_for_user && passes) {
      const decision = approved === true ? "approve" : "decline";
      await passes.answer(user, askId, { decision, note: reason });
    } else if (approved !== true && ["open", "answered"].includes(ask.state)) {
      await askfirst.cancel(askId);
    } else if (ask.waits_for_user) {
      throw new TypeError("Give streamChat passes, so that the chat's own Approve can answer");
    }
  } catch (error) {
    // It has ended, or staff have edited the call, which the user must then read on the card.
    const isTooLate = error instanceof AskFirstError && [409, 410].includes(error.status ?? 0);
    if (!isTooLate) throw error;
  }
}

/** The messages, in which each call that waits on askfirst is unanswered, whatever the browser says. */
async function forModel(messages: UIMessage[], tools: ToolSet): Promise<ModelMessage[]> {
  const converted = messages.map((message, index) => {
    const parts = message.parts.flatMap((part): Part[] => {
      const [ours] = waitingCall(part);
      if (!ours) {
        const isLeftBehind = index < messages.length - 1 && isToolUIPart(part);
        return isLeftBehind && part.state === "approval-requested" ? [] : [part];
      }
      const approval = { ...ours.part.approval, approved: undefined, reason: undefined };
      return [{ ...ours.part, state: "approval-requested", approval } as Part];
    });
    // Given them all at once, the SDK would drop a call that was left behind, with its ask still open.
    return convertToModelMessages([{ ...message, parts }], { tools });
  });
  return (await Promise.all(converted)).flat();
}

/** Puts calls of earlier messages into this reply, so that their results have a place. */
function repeated(parts: WaitingPart[]): UIMessageChunk[] {
  const calls = parts.flatMap((part): UIMessageChunk[] => {
    const { toolCallId, input, callProviderMetadata: providerMetadata } = part;
    const tool = { toolName: getToolName(part), dynamic: part.type === "dynamic-tool" };
    return [
      { type: "tool-input-available", toolCallId, input, providerMetadata, ...tool },
      requestFor(part),
    ];
  });
  return calls.length ? [{ type: "start" }, { type: "start-step" }, ...calls] : [];
}

function requestFor({ toolCallId, approval }: WaitingPart): UIMessageChunk {
  const { id: approvalId, requestReason: reason, signature } = approval;
  const input = "inputSchemaInput" in approval && { inputSchemaInput: approval.inputSchemaInput };
  return { type: "tool-approval-request", toolCallId, approvalId, reason, signature, ...input };
}

function withoutReason(response: { approvalId: string; approved: boolean }): UIMessageChunk {
  const { approvalId, approved } = response;
  const reason = approved ? undefined : NOT_APPROVED;
  return { type: "tool-approval-response", approvalId, approved, reason };
}

/** Adds each ask's id as data, and takes out what is only for staff or the model. */
function forBrowser(askfirst: AskFirst): TransformStream<UIMessageChunk, UIMessageChunk> {
  return new TransformStream({
    async transform(chunk, stream) {
      const ask = chunk.type === "tool-approval-request" && askIdIn(chunk.reason);
      if (ask) {
        stream.enqueue({ ...chunk, reason: `${WAITING}/pending/${ask}` });
        if (!(await askfirst.look(ask)).waits_for_user) return;
        stream.enqueue({ type: "data-askfirst", id: ask, data: { ask } });
      } else if (chunk.type === "tool-approval-response") {
        stream.enqueue({ ...chunk, ...withoutReason(chunk) });
      } else if (chunk.type === "tool-output-available" && typeof chunk.output === "string") {
        stream.enqueue({ ...chunk, output: chunk.output.split(NOTE)[0] });
      } else {
        stream.enqueue(chunk);
      }
    },
  });
}

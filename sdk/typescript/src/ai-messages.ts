// Finds the calls that wait on askfirst in the AI SDK's messages.

import type { ModelMessage } from "ai";

/** The reason of an approval request starts with this, and goes on with the ask's link. */
export const WAITING = "askfirst is waiting for a person: ";

export interface PausedCall {
  askId: string;
  approvalId: string;
  toolCallId: string;
  tool: string;
  /** What the tool's schema made of `modelInput`, as it was saved. */
  input: unknown;
  modelInput: unknown;
  /** Where its result belongs. If a message is there already, the conversation has gone on. */
  place: number;
}

/** The ask that the reason of an approval request names. */
export function askIdIn(reason: string | undefined): string | undefined {
  return reason?.startsWith(WAITING) ? /\/pending\/([0-9a-f]{32})/.exec(reason)?.[1] : undefined;
}

function partsOf(messages: ModelMessage[]) {
  return messages.flatMap((it) => (typeof it.content === "string" ? [] : [...it.content]));
}

/** Whether the last message answers an approval request for this call, which has no result yet. */
export function isResumed(messages: ModelMessage[], toolCallId: string): boolean {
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

/** The calls that were asked about, and have no result. */
export function pausedCalls(messages: ModelMessage[]): PausedCall[] {
  return messages.flatMap((message, index) =>
    partsOf([message]).flatMap((request) => {
      if (request.type !== "tool-approval-request") return [];
      const { approvalId, toolCallId, reason } = request;
      const askId = askIdIn(reason);
      if (!askId) return [];
      let place = index + 1;
      while (messages[place]?.role === "tool") place++;
      // Some models use a call's id again in a later turn, so only this turn is searched.
      const turn = partsOf(messages.slice(index, place));
      const call = turn.find((it) => it.type === "tool-call" && it.toolCallId === toolCallId);
      const isDone = turn.some((it) => it.type === "tool-result" && it.toolCallId === toolCallId);
      if (isDone || call?.type !== "tool-call") return [];
      const { input, toolName: tool } = call;
      const modelInput = "inputSchemaInput" in request ? request.inputSchemaInput : input;
      return [{ askId, approvalId, toolCallId, tool, input, modelInput, place }];
    }),
  );
}

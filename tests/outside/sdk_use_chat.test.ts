// `streamChat` against the client behind `useChat` and the real binary. test_sdk_embedding.py runs it.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Chat } from "@ai-sdk/react";
import {
  DefaultChatTransport,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  stepCountIs,
  streamText,
  tool,
  validateUIMessages,
} from "ai";
import { type ChatMessage, streamChat } from "askfirst/chat";
import { startServer } from "askfirst/testing";
import { z } from "zod";
import { scripted } from "./sdk_chat.js";

const server = await startServer();
after(server.close);
const refunds = { type: "tool", matcher: "exact", pattern: "refund" };
const large = [{ arg: "/cents", op: "gte", value: 50_000 }];
await server.setRules({
  escalate: [
    { ...refunds, approval: { by: ["user"] } },
    { ...refunds, when: large, approval: { by: ["tester@example.org"] } },
  ],
});

/** A browser and its backend. The model takes a message that is a JSON list for amounts to refund. */
class Support {
  user = "acme:ann";
  paid: number[] = [];
  told: string[] = [];
  prompt = "";
  status = 0;
  streamed = "";
  requests = 0;
  failures = 0;

  readonly chat = new Chat<ChatMessage>({
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    transport: new DefaultChatTransport({ fetch: (_, sent) => this.#serve(String(sent?.body)) }),
  });

  async #serve(body: string): Promise<Response> {
    assert(++this.requests < 10, "the client sends without end");
    const { id, messages } = JSON.parse(body);
    const model = scripted("refund", (prompt) => {
      const last = prompt.at(-1);
      this.told.push(JSON.stringify(last?.content));
      this.prompt = JSON.stringify(prompt);
      if (last?.role === "tool" && this.failures-- > 0) throw new Error("The model is down.");
      const said = last?.role === "user" && last.content[0].type === "text" && last.content[0].text;
      const amounts: number[] = said && said.startsWith("[") ? JSON.parse(said) : [];
      return Object.fromEntries(amounts.map((cents) => [crypto.randomUUID(), { cents }]));
    });
    const execute = ({ cents }: { cents: number }) => (this.paid.push(cents), "Paid.");
    const refund = tool({ inputSchema: z.object({ cents: z.int() }), execute });
    const options = { user: this.user, session: id, passes: server.passes(), editable: true };
    await validateUIMessages({ messages });
    const response = await streamChat(server.client(), { refund }, { ...options, messages }, (it) =>
      streamText({ model, stopWhen: stepCountIs(5), onError: () => {}, ...it }),
    );
    this.status = response.status;
    this.streamed += await response.clone().text();
    return response;
  }

  get parts() {
    return this.chat.messages.flatMap((it) => it.parts);
  }

  get asks() {
    return this.parts.flatMap((it) => (it.type === "data-askfirst" ? [it.data.ask] : []));
  }

  get calls() {
    return this.parts.filter(isToolUIPart);
  }

  /** Presses the chat's own Approve or Decline, and waits for what that sends. */
  async press(approved: boolean) {
    const before = this.requests;
    await this.chat.addToolApprovalResponse({ id: this.calls[0].approval?.id ?? "", approved });
    while (this.requests === before || ["submitted", "streaming"].includes(this.chat.status)) {
      await new Promise((done) => setTimeout(done, 5));
    }
  }
}

async function asking(text: string) {
  const support = new Support();
  await support.chat.sendMessage({ text });
  return support;
}

const stateOf = (ask: string) => server.client().state(ask);

test("several calls go on together once each card has ended, and only once", async () => {
  const support = await asking("[1, 2]");
  await server.approve(support.asks[0]);
  await support.chat.sendMessage();
  assert.deepEqual(support.paid, []);
  await server.decline(support.asks[1]);
  await support.chat.sendMessage();
  await support.chat.sendMessage({ text: "Thanks." });
  assert.deepEqual(support.paid, [1]);
  assert.deepEqual(
    support.calls.map((it) => it.state),
    ["output-available", "output-denied"],
  );
  assert.equal(support.chat.error, undefined);
});

test("the chat's own Approve and Decline answer through a pass", async () => {
  for (const approved of [true, false]) {
    const support = await asking("[700]");
    await support.press(approved);
    assert.deepEqual(support.paid, approved ? [700] : []);
    const { answer } = await server.api<{ answer: Record<string, unknown> }>(
      "GET",
      `/v1/asks/${support.asks[0]}`,
    );
    assert.deepEqual([answer.decision, answer.via], [approved ? "approve" : "decline", "pass"]);
  }
});

test("the chat's own Approve is only the user's yes, and never one for an edit", async () => {
  const support = await asking("[90000]");
  const [ask] = support.asks;
  await support.press(true);
  assert.deepEqual([support.calls[0].state, await stateOf(ask)], ["approval-requested", "open"]);
  await server.edit({ cents: 60_000 }, ask, { note: "Note-for-staff" });
  await support.press(true);
  assert.deepEqual([support.paid, await stateOf(ask)], [[], "open"]);

  await server.approve(ask);
  await support.chat.sendMessage();
  assert.deepEqual(support.paid, [60_000]);
  assert.match(support.told.join(), /Note-for-staff/);
  assert.doesNotMatch(support.streamed, /for-staff|http:|afu_/);
});

test("the browser is not told why staff declined", async () => {
  const support = await asking("[90000]");
  const no = { decision: "decline", note: "Note-for-staff" };
  await server.api("POST", `/v1/asks/${support.asks[0]}/answer`, no);
  await support.chat.sendMessage();
  assert.equal(support.calls[0].state, "output-denied");
  assert.doesNotMatch(support.streamed, /for-staff/);
});

test("another user who sends the same messages answers nothing", async () => {
  const support = await asking("[700]");
  support.user = "globex:bob";
  await support.press(true);
  assert.deepEqual([support.paid, await stateOf(support.asks[0])], [[], "open"]);
  assert.equal(support.status, 404);
  await support.chat.sendMessage({ text: "Hello" });
  assert.deepEqual([support.status, await stateOf(support.asks[0])], [404, "open"]);
  const card = await server.passes().redirect(support.user, support.asks[0]);
  assert.deepEqual([card.status, card.headers.get("Location")], [404, null]);
  await assert.rejects(server.passes().create(undefined as never), { code: "invalid" });
});

test("a message in between cancels the ask, and the chat goes on", async () => {
  const support = await asking("[700]");
  await support.chat.sendMessage({ text: "Wait, make that [800]" });
  assert.equal(await stateOf(support.asks[0]), "closed");
  assert.match(support.prompt, /cancelled. Tell the user/);
  await support.chat.sendMessage({ text: "[800]" });
  await server.approve(support.asks[1]);
  await support.chat.sendMessage();
  assert.deepEqual([support.paid, support.chat.error], [[800], undefined]);
});

test("a confirmed call outlasts new messages, and ends once as staff say", async () => {
  for (const approved of [true, false]) {
    for (const next of [undefined, { text: "Any news?" }]) {
      const support = await asking("[90000]");
      await server.approve(support.asks[0]);
      await support.chat.sendMessage({ text: "Thanks." });
      assert.equal(await stateOf(support.asks[0]), "open");
      assert.match(support.prompt, /still waits/);

      await (approved ? server.approve : server.decline)(support.asks[0]);
      await support.chat.sendMessage(next);
      assert.deepEqual(support.paid, approved ? [90_000] : []);
      assert.equal(support.calls.at(-1)?.state, approved ? "output-available" : "output-denied");
      await support.chat.sendMessage({ text: "Bye." });
      assert.deepEqual([support.paid, support.chat.error], [approved ? [90_000] : [], undefined]);
      assert.equal(support.prompt.match(/"tool-result"/g)?.length, 1);
      assert.doesNotMatch(support.prompt, /still waits|cancelled/);
    }
  }
});

test("a call that staff approve late leaves a newer card open", async () => {
  const support = await asking("[90000]");
  await server.approve(support.asks[0]);
  await support.chat.sendMessage({ text: "[700]" });
  await server.approve(support.asks[0]);
  await support.chat.sendMessage();
  await support.chat.sendMessage();
  assert.deepEqual([support.paid, await stateOf(support.asks[1])], [[90_000], "open"]);
  await server.approve(support.asks[1]);
  await support.chat.sendMessage();
  await support.chat.sendMessage({ text: "Thanks." });
  assert.deepEqual([support.paid, support.chat.error], [[90_000, 700], undefined]);
  assert.equal(support.prompt.match(/Paid/g)?.length, 2);
});

test("what is not a list of messages gets a 400", async () => {
  for (const messages of [undefined, "hello", [null], [{ parts: [null] }]] as never[]) {
    const options = { user: "acme:ann", session: "s", messages };
    assert.equal((await streamChat(server.client(), {}, options, () => assert.fail())).status, 400);
  }
});

test("the test server says why a call that only its user answers cannot be edited", async () => {
  const { asks } = await asking("[700]");
  await assert.rejects(server.edit({ cents: 1 }, asks[0]), /add a second rule/);
});

test("after a model's error the run finishes, and the tool has run once", async () => {
  const support = await asking("[700]");
  support.failures = 1;
  await server.approve(support.asks[0]);
  await support.chat.sendMessage();
  assert.equal(support.chat.status, "error");
  await support.chat.sendMessage();
  assert.deepEqual([support.paid, support.chat.status], [[700], "ready"]);
  assert.match(support.told.at(-1) ?? "", /Paid/);
});

test("revoking ends a user's passes, whatever their id holds", async () => {
  const user = "a&user=b #é";
  const { url } = await server.passes().create(user);
  assert.equal((await fetch(url)).status, 200);
  await server.passes().revoke(user);
  assert.equal((await fetch(url)).status, 404);
});

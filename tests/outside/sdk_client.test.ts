// The TypeScript package, from its tarball, against the real binary. test_sdk_typescript.py runs it.

import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { createContext, runInContext } from "node:vm";
import { generateText, type ModelMessage, stepCountIs, tool } from "ai";
import {
  type AskDetails,
  AskFirst,
  AskFirstError,
  BadCallback,
  ExactNumber,
  NotApproved,
  type Settings,
} from "askfirst";
import { guardTools } from "askfirst/ai";
import { startServer } from "askfirst/testing";
import { buildSync } from "esbuild";
import { Webhook } from "standardwebhooks";
import { z } from "zod";
import { Chat, scripted } from "./sdk_chat.js";

const SECRET = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3";
const server = await startServer();
const { url } = server;
after(server.close);

function answer(id: string | undefined, fields: Record<string, unknown> = {}) {
  assert(id);
  return server.approve(id, fields);
}

async function openAsksOf(agent: string) {
  type Asks = { asks: (AskDetails & { metadata: unknown })[] };
  return (await server.api<Asks>("GET", `/v1/asks?state=open&agent=${agent}`)).asks;
}

function signed(id?: string, { secret = SECRET, ageMs = 0, messageId = "msg_1" } = {}) {
  const body = JSON.stringify({ type: "ask.answered", data: { id, state: "answered" } });
  const at = new Date(Date.now() - ageMs);
  const headers = {
    "Webhook-Id": messageId,
    "Webhook-Timestamp": String(Math.floor(at.getTime() / 1000)),
    "Webhook-Signature": new Webhook(secret).sign(messageId, at, body),
  };
  return { body, headers };
}

/** A new agent. `connect` makes a client of it, as each new process would. */
async function newAgent() {
  const made = await server.api("POST", "/v1/agents", { name: "bot" });
  const [id, key] = [String(made.id), String(made.key)];
  function connect(settings: Settings = {}) {
    const client = new AskFirst({
      url: ` ${url}/`,
      key: `${key}\r\n`,
      callbackSecret: SECRET,
      onAsk() {},
      ...settings,
    });
    const runs: object[] = [];
    const pay = (args: Record<string, unknown>) => {
      runs.push(args);
      if (args.order === -1) throw new RangeError("no such order");
      return "paid";
    };
    return { client, runs, refund: client.guard("refund", pay, { editable: true }) };
  }
  async function outcomes() {
    type Page = { decisions: { outcome: { status: string; note?: string } }[] };
    const page = await server.api<Page>("GET", `/v1/decisions?agent=${id}&status=approved`);
    return page.decisions.map((it) => it.outcome);
  }
  return { id, key, connect, outcomes };
}

test("a guarded function waits, and keeps every digit", async () => {
  const agent = await newAgent();
  const { refund, runs } = agent.connect({ onAsk: (ask) => void answer(ask.id) });
  const args = {
    order: 2n ** 70n + 1n,
    rate: new ExactNumber("0.10000000000000000001"),
    plain: [49.9, -1e-7, 0, '"9007199254740993" \\'],
  };

  assert.equal(await refund(args), "paid");

  assert.deepEqual(runs, [args]);
  assert.equal((await agent.outcomes())[0].status, "succeeded");
  await assert.rejects(refund({ order: NaN }), TypeError);
});

test("a no throws, and a failure is reported", async () => {
  const agent = await newAgent();
  const { refund, runs } = agent.connect();
  await answer((await refund.start({ order: 1 })).reply.ask?.id, { decision: "decline" });
  await assert.rejects(refund({ order: 1 }), NotApproved);
  const stop = new AbortController();
  await assert.rejects(
    agent.connect({ onAsk: () => stop.abort() }).refund({ order: 3 }, { signal: stop.signal }),
    /aborted/,
  );

  const id = (await refund.start({ order: 2 })).reply.ask?.id ?? "";
  await answer(id, { args: { order: -1 } });
  await assert.rejects(refund.pickup(id), RangeError);

  assert.deepEqual(runs, [{ order: -1 }]);
  const [{ status, note }] = await agent.outcomes();
  assert.deepEqual([status, note], ["failed", "RangeError: no such order"]);
});

test("only a genuine callback is read, and even that is no go", async () => {
  const agent = await newAgent();
  const { client, refund, runs } = agent.connect();
  const id = (await refund.start({ order: 1 })).reply.ask?.id;
  assert.equal(
    (await client.resume(signed(id, { messageId: "msg_0" }))).reply.status,
    "awaiting_approval",
  );
  await answer(id);

  const genuine = signed(id);
  for (const bad of [
    signed(id, { secret: "whsec_b3RoZXIgc2VjcmV0IG9mIDI0IGJ5dGVz" }),
    signed(id, { ageMs: 360_000 }),
    { ...genuine, body: genuine.body.replace("answered", "closed") },
    { ...genuine, headers: {} },
  ]) {
    await assert.rejects(client.resume(bad), BadCallback);
  }
  assert.equal(runs.length, 0);

  const post = async () =>
    (await client.handler(new Request(url, { method: "POST", ...genuine }))).status;
  assert.deepEqual([await post(), await post()], [204, 401]);
  const later = {
    ...genuine.headers,
    "Webhook-Timestamp": `${genuine.headers["Webhook-Timestamp"]}.5`,
  };
  await assert.rejects(client.resume({ ...genuine, headers: later }), BadCallback);
  const elsewhere = agent.connect();
  assert.equal((await elsewhere.client.resume(genuine)).reply.status, "closed");
  assert.deepEqual([runs.length, elsewhere.runs.length], [1, 0]);
});

test("a yes for another tool is refused, and stays", async () => {
  const { client, refund, runs } = (await newAgent()).connect();
  const id = (await client.ask("send_email", { order: 1 }, { wait: 0 })).ask?.id ?? "";
  await answer(id);

  assert.equal((await refund.pickup(id)).reply.error?.status, 409);
  assert.equal((await client.resume(signed(id))).reply.error?.code, "unknown_tool");

  assert.deepEqual([runs, await client.state(id)], [[], "answered"]);
});

test("it asks questions and forms", async () => {
  const agent = await newAgent();
  const waiting = agent.connect({ onAsk: (ask) => void answer(ask.id, { answer: "South" }) });
  assert.equal(
    (await waiting.client.question("Where?", { choices: ["North", "South"] })).answer,
    "South",
  );

  const { client } = agent.connect();
  const form = { type: "object", properties: { voucher: { type: "integer" } } };
  const id = (await client.question("Which voucher?", { form, wait: 0 })).ask?.id;
  await answer(id, { values: { voucher: 5 } });
  const { reply } = await client.resume(signed(id));
  assert.deepEqual([reply.values, reply.approved], [{ voucher: 5 }, false]);
});

test("it retries under one key, so a lost yes is recovered", async () => {
  const agent = await newAgent();
  const id = (await agent.connect().refund.start({ order: 1 })).reply.ask?.id ?? "";
  await answer(id);
  const keys: (string | null)[] = [];
  const { refund, runs } = agent.connect({
    async fetch(address, request) {
      const nth = keys.push(new Headers(request?.headers).get("Idempotency-Key"));
      if (nth === 2 || nth === 3) {
        return new Response("", { status: nth === 2 ? 429 : 503, headers: { "Retry-After": "0" } });
      }
      const response = await fetch(address, request);
      if (nth === 1) throw new TypeError("the reply was lost");
      return response;
    },
  });

  assert((await refund.pickup(id)).ran);

  assert(keys[0]);
  assert.deepEqual([runs.length, keys.slice(0, 4)], [1, Array(4).fill(keys[0])]);
});

test("everything else is a no", async () => {
  const agent = await newAgent();
  const yes = { status: "approved", message: "", decision_id: "1", tool: "refund", args: {} };
  for (const response of [
    new Response("<h1>Sign in to the network</h1>"),
    Response.json([yes]),
    Response.json({ approved: true }),
    Response.json({ ...yes, status: "probably" }),
    Response.json({ ...yes, status: "no_opinion", approved: true }),
    Response.json({ ...yes, args: null }),
    Response.json({ ...yes, tool: "send_email" }),
    Response.json(yes, { status: 302 }),
    Response.json(yes, { status: 500 }),
    Response.json(yes, { status: 503, headers: { "Retry-After": "0" } }),
  ]) {
    const { refund, runs } = agent.connect({ fetch: async () => response.clone() });
    assert.deepEqual([(await refund.pickup("1")).ran, runs], [false, []]);
  }

  const wrongKey = await agent.connect({ key: "afk_wrong" }).client.ask("refund", {});
  assert.deepEqual([wrongKey.approved, wrongKey.error?.code], [false, "unauthorized"]);
  const { client } = agent.connect({ retries: 0, fetch: () => Promise.reject(new Error("down")) });
  assert.equal((await client.ask("refund", {})).error?.code, "unreachable");
  await assert.rejects(client.handler(signed("1")), AskFirstError);
});

test("it runs with nothing but the web's globals", async () => {
  const stdin = { contents: 'export * from "askfirst"', resolveDir: process.cwd() };
  const bundle = buildSync({
    stdin,
    bundle: true,
    platform: "neutral",
    format: "iife",
    globalName: "sdk",
    write: false,
  });
  const web = {
    fetch,
    crypto,
    AbortSignal,
    Response,
    TextDecoder,
    TextEncoder,
    atob,
    btoa,
    setTimeout,
    clearTimeout,
  };
  const sdk = runInContext(`${bundle.outputFiles[0].text}; sdk`, createContext(web));
  const client: AskFirst = new sdk.AskFirst({
    url,
    key: (await newAgent()).key,
    callbackSecret: SECRET,
    onAsk() {},
  });
  const id = (await client.guard("refund", () => "paid").start({})).reply.ask?.id;
  await answer(id);

  assert.equal(
    (await client.resume(new Request(url, { method: "POST", ...signed(id) }))).value,
    "paid",
  );
});

test("the AI SDK runs each of several calls once, and only on askfirst's yes", async () => {
  const agent = await newAgent();
  const when = [{ arg: "/order", op: "lte", value: 1 }];
  await server.api("PUT", `/v1/agents/${agent.id}/rules`, {
    allow: [{ type: "tool", matcher: "exact", pattern: "refund", when }],
  });
  const calls = { c1: { order: 1 }, c2: { order: 2 }, c3: { order: 3 } };
  const model = scripted("refund", (prompt) => (prompt.length > 1 ? {} : calls));
  const runs: number[] = [];
  const refund = tool({
    inputSchema: z.object({ order: z.int() }),
    execute({ order }) {
      runs.push(order);
      if (order === 3) throw new Error("the bank refused");
      return "paid";
    },
  });
  async function run(earlier: ModelMessage[], ask?: { id: string; metadata: unknown }) {
    const { resume, ...guarded } = guardTools(
      agent.connect().client,
      { refund },
      { session: "one" },
    );
    const messages = ask
      ? await resume(earlier, { ...ask, type: "ask.answered", state: "answered" })
      : earlier;
    if (!messages) return undefined;
    const result = await generateText({ model, messages, ...guarded, stopWhen: stepCountIs(5) });
    return { result, messages: [...messages, ...result.responseMessages] };
  }

  const paused = await run([{ role: "user", content: "Refund them." }]);
  assert(paused);
  const forged = paused.result.content.flatMap((it) =>
    it.type === "tool-approval-request" && !it.isAutomatic
      ? [{ type: "tool-approval-response" as const, approvalId: it.approvalId, approved: true }]
      : [],
  );
  await run([...paused.messages, { role: "tool", content: forged }]);
  const asks = await openAsksOf(agent.id);
  await answer(asks[0].id);
  assert.equal(await run(paused.messages, asks[0]), undefined);
  assert.deepEqual([forged.length, runs], [2, [1]]);

  await answer(asks[1].id);
  const raced = await Promise.all([run(paused.messages, asks[0]), run(paused.messages, asks[1])]);

  assert.deepEqual([raced.filter(Boolean).length, runs], [1, [1, 2, 3]]);
  assert.deepEqual((await agent.outcomes()).map((it) => it.status).sort(), [
    "failed",
    "succeeded",
    "succeeded",
  ]);
});

test("each user has their own ask, and a user that is lost is not nobody", async () => {
  const agent = await newAgent();
  const { refund, runs } = agent.connect();
  const start = async (user?: string) => (await refund.start({ order: 1 }, { user })).reply;
  const [anns, bobs] = [(await start("acme:ann")).ask?.id ?? "", (await start("acme:bob")).ask?.id];
  assert.notEqual(anns, bobs);
  await answer(anns);

  for (const lost of [undefined, " "]) {
    assert.equal((await start(lost)).error?.code, "invalid");
    assert.equal((await refund.pickup(anns, { user: lost })).reply.error?.code, "invalid");
  }
  assert.equal((await refund.pickup(anns, { user: "acme:bob" })).reply.error?.status, 404);
  assert.deepEqual(runs, []);
  assert.equal((await refund.pickup(anns, { user: "acme:ann" })).reply.user, "acme:ann");
  assert.equal(runs.length, 1);
});

test("a pause ends the wait with its own error, and is not retried", async () => {
  let sent = 0;
  const paused = async () => (sent++, Response.json({ code: "paused" }, { status: 503 }));
  const { refund, runs } = (await newAgent()).connect({ fetch: paused });
  await assert.rejects(refund({ order: 1 }), /An admin has paused askfirst/);
  assert.deepEqual([sent, runs], [1, []]);
});

const inCents = (euros: z.ZodNumber) =>
  z.object({ amount: euros.transform((it) => it * 100), memo: z.string() });

for (const [name, inputSchema] of Object.entries({
  "any amount": inCents(z.number()),
  "at most 50": inCents(z.number().max(50)),
})) {
  test(`the AI SDK runs what the card showed, for its user, with a schema for ${name}`, async () => {
    const agent = await newAgent();
    let calls = 0;
    const model = scripted("pay", () => ({ [`c${++calls}`]: { amount: 12, memo: "Tea" } }));
    const runs: object[] = [];
    const pay = tool({ inputSchema, execute: (args) => void runs.push(args) });
    const guard = (more: object) =>
      guardTools(agent.connect().client, { pay }, { session: "one", editable: true, ...more });

    let messages: ModelMessage[] = [{ role: "user", content: "Pay for the tea." }];
    let guarded = guard({ user: "acme:ann" });
    async function goOn() {
      const { tools, toolApproval } = guarded;
      const result = await generateText({ model, messages, tools, toolApproval });
      messages = [...messages, ...result.responseMessages];
    }
    await goOn();
    for (const edit of [{ amount: 1200, memo: "Green tea" }, undefined]) {
      const [ask] = await openAsksOf(agent.id);
      assert.deepEqual([ask.user, ask.args], ["acme:ann", { amount: 1200, memo: "Tea" }]);
      await answer(ask.id, { args: edit });
      const callback = { ...ask, type: "ask.answered" as const };
      await assert.rejects(guard({ user: "acme:bob" }).resume(messages, callback), { status: 404 });
      await assert.rejects(guard({ session: "two" }).resume(messages, callback), /session one/);
      guarded = guard({});
      messages = (await guarded.resume(messages, callback)) ?? [];
      await goOn();
      assert.deepEqual(runs.pop(), edit ?? ask.args);
    }
  });
}

test("a guarded function gets its receipt, and nobody is asked about what it would refuse", async () => {
  const sent: { audience?: string }[] = [];
  const yes = { status: "approved", decision_id: "1", args: { order: 1 }, receipt: "signed" };
  const client = server.client({
    fetch: async (_, request) => (sent.push(JSON.parse(String(request?.body))), Response.json(yes)),
  });
  const { parse } = z.object({ order: z.int() });
  const refund = client.guard("refund", (_, it) => [it.receipt, it.decision_id], { parse });

  await assert.rejects(refund({ order: 1.5 }), z.ZodError);
  for (const audience of ["payments", undefined]) {
    assert.deepEqual(await refund({ order: 1 }, { audience }), ["signed", "1"]);
  }
  assert.deepEqual([sent[0].audience, "audience" in sent[2]], ["payments", false]);
});

test("the test server says what is missing", async () => {
  await assert.rejects(startServer("./no-such-program"), /ASKFIRST_BINARY/);
});

function newChat(isStreamed = true) {
  return Object.assign(new Chat(mkdtempSync(join(tmpdir(), "chat-")), server), { isStreamed });
}

async function asksByOrder() {
  return Object.fromEntries((await server.openAsks()).map((it) => [String(it.args?.order), it]));
}

for (const isStreamed of [false, true]) {
  const how = isStreamed ? "streamText" : "generateText";

  test(`${how} finishes after a model error, and the model hears everything`, async () => {
    const chat = newChat(isStreamed);
    await chat.say('[{"order": 1}, {"order": -2}, {"order": 3}, {"order": "four"}]');
    const asks = await asksByOrder();
    assert.equal(Object.keys(asks).length, 3);
    await chat.wake(await server.approve(asks[-2]));
    await chat.wake(await server.decline(asks[3], { note: "It was delivered." }));
    chat.failures = 1;
    const callback = await server.edit({ order: 10 }, asks[1], { note: "The right order." });
    await assert.rejects(chat.wake(callback), /overloaded/);
    await chat.wake(callback);
    await chat.wake(callback);

    const [[edited, failed, declined, misfit], ...more] = chat.notes<string[]>("told");
    assert.deepEqual([chat.orders.sort(), more], [[-2, 10], []]);
    assert.match(edited, /"paid":10.*A person edited.*The right order/);
    assert.match(failed + declined + misfit, /the bank refused.*It was delivered.*Invalid input/);
    const [{ decision }] = chat.notes<{ decision: string }>("runs");
    assert((await server.api("GET", `/v1/decisions/${decision}`)).outcome);
  });

  test(`${how} goes on when the user writes, and what waited is cancelled`, async () => {
    const chat = newChat(isStreamed);
    await chat.say('[{"order": 21}, {"order": 22}]');
    const asks = await asksByOrder();
    const late = await server.approve(asks[21]);
    await chat.say("Stop, I have changed my mind.");
    await chat.wake(late);
    await chat.wake(await server.callback(asks[22]));
    assert.deepEqual([chat.orders, await server.openAsks()], [[], []]);

    await chat.say('[{"order": 23}]');
    chat.failures = 1;
    await assert.rejects(chat.wake(await server.approve()), /overloaded/);
    await chat.say("Hello?");
    assert.match(String(chat.notes("told")[1]), /was cancelled.*was cancelled.*"paid":23/);
  });
}

test("a schema that makes a Date or a random default runs with what the card showed", async () => {
  const chat = newChat();
  chat.inputSchema = z.object({
    order: z.int(),
    at: z.object({ day: z.iso.date().transform((it) => new Date(it)) }),
    key: z.string().default(() => crypto.randomUUID()),
  });
  for (const day of [undefined, "2027-02-01"]) {
    await chat.say('[{"order": 31, "at": {"day": "2027-01-05"}}]');
    const [{ args }] = await server.openAsks();
    await chat.wake(await (day ? server.edit({ ...args, at: { day } }) : server.approve()));
    assert.deepEqual(chat.inputs.pop(), { ...args, at: { day: new Date(day ?? "2027-01-05") } });
  }
});

test("a callback that repeats while the tool runs is put off", async () => {
  const chat = newChat();
  await chat.say('[{"order": 41}]');
  const callback = await server.approve();
  let repeat: unknown;
  chat.step = async (name) =>
    name === "after the tool" && (repeat = await chat.wake(callback).catch((it) => it.code));
  await chat.wake(callback);
  assert.deepEqual([repeat, chat.orders, chat.notes("told").length], ["busy", [41], 1]);
});

test("messages that name another conversation's ask neither cancel it nor take its yes", async () => {
  const [anns, bobs] = [newChat(), newChat()];
  await anns.say('[{"order": 51}]');
  const callback = await server.approve();
  const { resume } = guardTools(server.client(), {}, { session: "bob" });
  await assert.rejects(resume(anns.messages), { status: 404 });
  bobs.files.set("messages", JSON.stringify(anns.messages));
  await bobs.say("Never mind.");
  await anns.wake(callback);
  assert.deepEqual([anns.orders, bobs.orders], [[51], []]);
});

test("a yes whose run was never saved is put off, and in the end cancelled", async (t) => {
  const chat = newChat();
  await chat.say('[{"order": 61}]');
  chat.files.set("messages", "[]");
  const [ask] = await server.openAsks();
  await assert.rejects(chat.wake(await server.approve()), { code: "not_paused" });

  const callback = await server.client().verify(await server.callback(ask));
  const later = Date.now() + 600_000;
  t.mock.method(Date, "now", () => later);
  await guardTools(server.client(), {}, { session: String(ask.session) }).resume([], callback);
  assert.equal(await server.client().state(ask.id), "closed");
});

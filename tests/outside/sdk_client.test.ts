// The TypeScript package, from its tarball, against the real binary. test_sdk_typescript.py runs it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createContext, runInContext } from "node:vm";
import { generateText, type ModelMessage, stepCountIs, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import {
  AskFirst,
  AskFirstError,
  BadCallback,
  ExactNumber,
  NotApproved,
  type Settings,
} from "askfirst";
import { guardTools } from "askfirst/ai";
import { buildSync } from "esbuild";
import { Webhook } from "standardwebhooks";
import { z } from "zod";

const SECRET = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3";
const url = process.env.SERVER_URL ?? "";

/** Calls the API as the owner. */
async function api(method: string, path: string, body?: object) {
  const headers = { Authorization: `Bearer ${process.env.OWNER_TOKEN}` };
  const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  assert(response.ok, text);
  return JSON.parse(text);
}

function answer(id: string | undefined, fields: object = {}) {
  return api("POST", `/v1/asks/${id}/answer`, { decision: "approve", scope: "once", ...fields });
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
  const { id, key } = await api("POST", "/v1/agents", { name: "bot" });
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
  async function outcomes(): Promise<{ status: string; note?: string }[]> {
    const { decisions } = await api("GET", `/v1/decisions?agent=${id}&status=approved`);
    return decisions.map((it: { outcome: object }) => it.outcome);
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
  await api("PUT", `/v1/agents/${agent.id}/rules`, {
    allow: [{ type: "tool", matcher: "exact", pattern: "refund", when }],
  });
  const model = new MockLanguageModelV4({
    doGenerate: async ({ prompt }) => ({
      content: (prompt.length > 1 ? [] : [1, 2, 3]).map((order) => ({
        type: "tool-call",
        toolCallId: `c${order}`,
        toolName: "refund",
        input: JSON.stringify({ order }),
      })),
      finishReason: { unified: prompt.length > 1 ? "stop" : "tool-calls", raw: undefined },
      usage: {
        inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: 0, text: 0, reasoning: 0 },
      },
      warnings: [],
    }),
  });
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
  const { asks } = await api("GET", `/v1/asks?state=open&agent=${agent.id}`);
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
    const model = new MockLanguageModelV4({
      doGenerate: async () => ({
        content: [
          {
            type: "tool-call",
            toolCallId: `c${++calls}`,
            toolName: "pay",
            input: '{"amount": 12, "memo": "Tea"}',
          },
        ],
        finishReason: { unified: "tool-calls", raw: undefined },
        usage: {
          inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
          outputTokens: { total: 0, text: 0, reasoning: 0 },
        },
        warnings: [],
      }),
    });
    const runs: object[] = [];
    const pay = tool({ inputSchema, execute: (args) => void runs.push(args) });
    const guard = (more: object) =>
      guardTools(agent.connect().client, { pay }, { session: "one", editable: true, ...more });
    const openAsk = async () => (await api("GET", `/v1/asks?state=open&agent=${agent.id}`)).asks[0];

    let messages: ModelMessage[] = [{ role: "user", content: "Pay for the tea." }];
    let guarded = guard({ user: "acme:ann" });
    async function goOn() {
      const { tools, toolApproval } = guarded;
      const result = await generateText({ model, messages, tools, toolApproval });
      messages = [...messages, ...result.responseMessages];
    }
    await goOn();
    for (const edit of [{ amount: 1200, memo: "Green tea" }, undefined]) {
      const ask = await openAsk();
      assert.deepEqual([ask.user, ask.args], ["acme:ann", { amount: 1200, memo: "Tea" }]);
      await answer(ask.id, { args: edit });
      const callback = { ...ask, type: "ask.answered" };
      await assert.rejects(guard({ user: "acme:bob" }).resume(messages, callback), { status: 404 });
      await assert.rejects(guard({ session: "two" }).resume(messages, callback), /session one/);
      guarded = guard({});
      messages = (await guarded.resume(messages, callback)) ?? [];
      await goOn();
      assert.deepEqual(runs.pop(), edit ?? ask.args);
    }
  });
}

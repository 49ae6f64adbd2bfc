// The shop's backend: its own sign-in, the support agent, and the route behind each card.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { serve } from "@hono/node-server";
import { stepCountIs, streamText, tool, type UIMessage } from "ai";
import { AskFirst, Passes } from "askfirst";
import { approvalOf } from "askfirst/ai";
import { streamChat } from "askfirst/chat";
import { buildSync } from "esbuild";
import { Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { z } from "zod";
import { model } from "./model.js";

const askfirst = new AskFirst();
const passes = new Passes();

const refund = tool({
  description: "Refunds part or all of an order.",
  inputSchema: z.object({
    order: z.int().meta({ title: "Order" }),
    cents: z.int().positive().meta({ title: "Amount in cents" }),
  }),
  async execute(args, call) {
    const headers = { Receipt: approvalOf(call).receipt ?? "" };
    const request = { method: "POST", headers, body: JSON.stringify(args) };
    const reply = await fetch(`${process.env.PAYMENTS}/refunds`, request);
    if (!reply.ok) throw new Error(await reply.text());
    return reply.text();
  },
});

const here = (file: string) => fileURLToPath(new URL(file, import.meta.url));
const bundling = { bundle: true, minify: true, write: false, jsx: "automatic" } as const;
const script = buildSync({ entryPoints: [here("page.tsx")], ...bundling }).outputFiles[0].text;
const signedIn = new Map<string | undefined, string>();
// A real shop keeps these in its database. A refund that waits is paid only if its conversation comes back.
const conversations = new Map<string, UIMessage[]>();

const app = new Hono<{ Variables: { user: string } }>()
  .get("/", (c) => c.html(readFileSync(here("sign-in.html"), "utf8")))
  .post("/sign-in/:user{acme:ann|globex:bob}", (c) => {
    const session = crypto.randomUUID();
    signedIn.set(session, c.req.param("user"));
    setCookie(c, "shop", session, { httpOnly: true, sameSite: "Lax" });
    return c.redirect("/chat", 303);
  })
  .use(async (c, next) => {
    const user = signedIn.get(getCookie(c, "shop"));
    if (!user) return c.redirect("/", 303);
    c.set("user", user);
    await next();
  })
  .get("/chat", (c) => c.html(readFileSync(here("chat.html"), "utf8")))
  .get("/page.js", (c) => c.body(script, 200, { "Content-Type": "text/javascript" }))
  .get("/api/card/:ask", (c) => passes.redirect(c.var.user, c.req.param("ask")))
  .get("/api/chat", (c) => c.json(conversations.get(c.var.user) ?? []))
  .post("/api/chat", async (c) => {
    const { user } = c.var;
    const messages = (await c.req.json().catch(() => null))?.messages;
    // A tab that has fallen behind must not save over a refund that waits.
    const isBehind = conversations.get(user)?.some((it, n) => it.id !== messages?.[n]?.id);
    if (isBehind) return c.text("This is not your latest conversation. Reload the page.", 409);
    const onEnd = (end: { messages: UIMessage[] }) => {
      conversations.set(user, end.messages.filter((it) => it.parts.length));
    };
    const chat = { user, session: `support:${user}`, messages, passes, onEnd };
    const card = { title: "Confirm your refund", audience: "payments", editable: true };
    return streamChat(askfirst, { refund }, { ...chat, ...card }, (guarded) =>
      streamText({ model, stopWhen: stepCountIs(5), ...guarded }),
    );
  });

const port = Number(process.env.PORT);
serve({ fetch: app.fetch, hostname: "127.0.0.1", port }, () => process.send?.("up"));

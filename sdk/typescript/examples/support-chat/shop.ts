// The shop's backend: its own sign-in, the support agent, and the route behind each card.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { serve } from "@hono/node-server";
import { stepCountIs, streamText, tool } from "ai";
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
  .post("/api/chat", async (c) => {
    const { id, messages } = await c.req.json();
    const chat = { user: c.var.user, session: id, messages, passes };
    const card = { title: "Confirm your refund", audience: "payments", editable: true };
    return streamChat(askfirst, { refund }, { ...chat, ...card }, (guarded) =>
      streamText({ model, stopWhen: stepCountIs(5), ...guarded }),
    );
  });

const port = Number(process.env.PORT);
serve({ fetch: app.fetch, hostname: "127.0.0.1", port }, () => process.send?.("up"));

// The payment service. It trusts no agent: it pays only on a receipt for this very refund.

import { serve } from "@hono/node-server";
import { BadReceipt, Receipts } from "askfirst/receipts";
import { Hono } from "hono";

const { ISSUER: issuer = "", AGENT_ID: agent = "", PORT } = process.env;
const customers = new Map([
  [1042, "acme:ann"],
  [2077, "globex:bob"],
]);

// A real service inserts the id into a unique column, in the transaction that pays.
const spent = new Set<string>();
const spend = (id: string) => !spent.has(id) && Boolean(spent.add(id));
const receipts = new Receipts({ issuer, agent, audience: "payments", spend });

const app = new Hono()
  .post("/refunds", async (c) => {
    const args = await c.req.json<{ order: number; cents: number }>();
    const user = customers.get(args.order);
    if (!user) return c.text("There is no such order.", 404);
    await receipts.verify(c.req.header("Receipt"), { user, tool: "refund", args });
    console.log(`Paid ${args.cents} cents of order ${args.order} back to ${user}`);
    return c.text(`$${(args.cents / 100).toFixed(2)} is on its way back to your card.`);
  })
  .onError((error, c) => c.text(error.message, error instanceof BadReceipt ? 403 : 500));

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(PORT) }, () => process.send?.("up"));

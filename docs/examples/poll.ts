// Asks before a refund, over plain HTTP. Needs ASKFIRST_URL and ASKFIRST_KEY.

type Reply<Args> =
  | { status: "awaiting_approval"; message: string; ask: { id: string; url: string } }
  | { status: "approved"; message: string; args: Args }
  | { status: "declined" | "rejected" | "halted" | "expired" | "closed"; message: string };

/** Sends the call until it is decided. An error throws, so it is never a yes. */
async function decide<Args>(tool: string, args: Args): Promise<Reply<Args>> {
  const url = `${(process.env.ASKFIRST_URL ?? "").replace(/\/$/, "")}/v1/asks`;
  const headers = {
    Authorization: `Bearer ${process.env.ASKFIRST_KEY ?? ""}`,
    "Content-Type": "application/json",
    "Idempotency-Key": crypto.randomUUID(),
  };
  let askId: string | undefined;
  for (;;) {
    // The first reply comes at once, with the link.
    const body = JSON.stringify({ kind: "tool", tool, args, wait: askId ? 25 : 0, ask_id: askId });
    const response = await fetch(url, { method: "POST", headers, body });
    if (!response.ok) throw new Error(await response.text());
    const reply = (await response.json()) as Reply<Args>;
    if (reply.status !== "awaiting_approval") return reply;
    if (reply.ask.id !== askId) console.log(`Please answer: ${reply.ask.url}`);
    askId = reply.ask.id;
  }
}

async function main(): Promise<void> {
  const decision = await decide("refund", { order: 42 });
  if (decision.status !== "approved") throw new Error(decision.message);
  console.log(`Refunding order ${decision.args.order}`);
}

void main();

export {};

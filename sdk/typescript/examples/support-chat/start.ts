// Starts the example: a throw-away askfirst, the payment service and the shop's support chat.
// In a real application an admin makes these settings once, in askfirst's console.

import { fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { startServer } from "askfirst/testing";

const [port, paymentsPort] = [process.env.PORT ?? "3000", process.env.PAYMENTS_PORT ?? "3001"];
const [shop, finance] = [`http://localhost:${port}`, "finance@example.org"];
const password = randomBytes(6).toString("hex");

const askfirst = await startServer();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());
askfirst.addPerson(finance, password);
await askfirst.api("POST", "/v1/groups", { name: "finance", members: [finance] });
await askfirst.api("PATCH", `/v1/agents/${askfirst.agentId}`, {
  name: "support-bot",
  embed_origins: [shop],
});
const refunds = { type: "tool", matcher: "exact", pattern: "refund" };
const large = [{ arg: "/cents", op: "gte", value: 50_000 }];
await askfirst.setRules({
  escalate: [
    { ...refunds, name: "Customers confirm refunds", approval: { by: ["user"] } },
    { ...refunds, name: "Large refunds", when: large, approval: { by: ["finance"] } },
  ],
});

async function start(file: string, settings: Record<string, string>) {
  const child = fork(new URL(file, import.meta.url), { env: { ...process.env, ...settings } });
  process.on("exit", () => child.kill());
  child.on("exit", () => process.exit(1));
  await once(child, "message");
}

await Promise.all([
  // The payment service has no key of askfirst's.
  start("payments.ts", { PORT: paymentsPort, ISSUER: askfirst.url, AGENT_ID: askfirst.agentId }),
  start("shop.ts", { PORT: port, PAYMENTS: `http://127.0.0.1:${paymentsPort}`, ...askfirst.env }),
]);
console.log(`Finance signs in at ${askfirst.url} as ${finance}, with the password ${password}`);
console.log(`The chat is at ${shop}`);

// Gates one call through AAP, with nothing but fetch.

const { ASKFIRST_URL, ASKFIRST_KEY } = process.env;

async function send(method: string, path: string, body?: object) {
  const response = await fetch(`${ASKFIRST_URL}/aap/v1/requests${path}`, {
    method,
    // If you retry a request, send the same key again.
    headers: { Authorization: `Bearer ${ASKFIRST_KEY}`, "Idempotency-Key": crypto.randomUUID() },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as { id: string; status: string; decision?: { note?: string } };
}

async function main() {
  let request = await send("POST", "", { tool: "refund", arguments: { order: 42 }, timeout: "10m" });
  while (request.status === "pending") request = await send("GET", `/${request.id}?wait=30s`);
  if (request.status !== "approved") return console.log(request.status, request.decision?.note);

  await send("POST", `/${request.id}/consume`); // The only go: it throws if the yes is gone.
  console.log("Refunding order 42");
  await send("POST", `/${request.id}/outcome`, { status: "succeeded" });
}

void main();

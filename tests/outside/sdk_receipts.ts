// Prints the verdict on each attempt that test_sdk_receipts.py sends.

import { text } from "node:stream/consumers";
import { AskFirstError, ExactNumber } from "askfirst";
import { BadReceipt, NO_USER, Receipts } from "askfirst/receipts";

const spent = new Set<string>();
const spend = async (id: string) => spent.size < spent.add(id).size;

function withEveryDigit(json: string): object {
  const marked = json.replace(/(?<=[:[] ?)-?\d[\d.e]*/g, '"#$&"');
  return JSON.parse(marked, (_, it) => (it?.[0] === "#" ? new ExactNumber(it.slice(1)) : it));
}

for (const { issuer, allow_rules, receipt, user, tool, args } of JSON.parse(
  await text(process.stdin),
)) {
  const named = { issuer, agent: "agent-1", audience: "payments" };
  const receipts = new Receipts({ ...named, spend, allowRules: allow_rules });
  const action = { user: user === "NO_USER" ? NO_USER : user, tool, args: withEveryDigit(args) };
  try {
    console.log(`took ${(await receipts.verify(receipt, action)).decision_id}`);
  } catch (error) {
    if (!(error instanceof BadReceipt || error instanceof AskFirstError)) throw error;
    console.log(error.message);
  }
}

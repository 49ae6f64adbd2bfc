// Holds a chat many times, and kills it at each of its steps in turn. test_sdk_conversations.py runs it.

import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { type SignedCallback, startServer } from "askfirst/testing";
import { buildSync } from "esbuild";
import { Chat } from "./sdk_chat.js";

const FIRST_MESSAGE = '[{"order": 7}]';

// Bundled, it starts in a fraction of the time. Its parent plays the person.
const victim = `
  import { once } from "node:events";
  import { Chat } from "./sdk_chat.js";
  const chat = new Chat(process.argv[2], {});
  let left = Number(process.argv[3]);
  chat.store = chat.files;
  chat.step = (name) => left-- || (chat.note("killed", name), process.kill(process.pid, "SIGKILL"));
  chat.say(${JSON.stringify(FIRST_MESSAGE)}).then(async () => {
    process.send("asked");
    await chat.wake((await once(process, "message"))[0]);
    process.exit(0);
  });`;
const outfile = join(process.argv[2], "victim.cjs");
const stdin = { contents: victim, resolveDir: process.cwd() };
buildSync({ stdin, bundle: true, platform: "node", outfile });

const server = await startServer();
for (let fatal = 0; ; fatal++) {
  const chat = new Chat(join(process.argv[2], `chat${fatal}`), server);
  chat.store = chat.files;
  let callback: SignedCallback | undefined;
  const env = { ...process.env, ...server.env };
  const child = fork(outfile, [chat.directory, String(fatal)], { env, execArgv: [] });
  child.on("message", async () => child.send((callback = await server.edit({ order: 8 }))));
  const [code, signal] = await once(child, "exit");
  if (code === 0) break;
  assert.equal(signal, "SIGKILL");

  if (!callback) await chat.say(FIRST_MESSAGE);
  await chat.wake(callback ?? (await server.edit({ order: 8 })));
  const [[at], told] = [chat.notes("killed"), chat.notes("told")];
  console.log(JSON.stringify({ framework: "ai", at, orders: chat.orders, told }));
}
assert.deepEqual(await server.openAsks(), []);
await server.close();

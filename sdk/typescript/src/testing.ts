// A throw-away askfirst for your tests: the real program, with one agent and one person.

/// <reference types="node" />

import { execFileSync, spawn } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { Webhook } from "standardwebhooks";
import { AskFirst, type Settings } from "./client.js";
import { AskFirstError } from "./errors.js";
import { Http, sleep } from "./http.js";
import { stringify } from "./json.js";
import { Passes } from "./passes.js";
import type { AskDetails } from "./types.js";

const PERSON = "tester@example.org";
const PATIENCE_SECONDS = 30;
const NO_EDIT =
  "A call's own user cannot edit it, and no rule lets the test's admin vote on this one. " +
  `To test an edit, add a second rule whose approval is by ${PERSON}.`;

/** An ask, or its id. */
type Which = { id: string } | string;
/** The fields of the API's answer, such as `note` or a question's `answer`. */
type Fields = Record<string, unknown>;

/** A callback, as `resume` and `verify` take it. */
export interface SignedCallback {
  body: string;
  headers: Record<string, string>;
}

/** Starts `binary`, ASKFIRST_BINARY or the `askfirst` on the PATH, on a loopback port. */
export async function startServer(
  binary = process.env.ASKFIRST_BINARY || "askfirst",
): Promise<Server> {
  const program = basename(binary) === binary ? binary : resolve(binary);
  const cwd = mkdtempSync(join(tmpdir(), "askfirst-"));
  // A setting such as ASKFIRST_DATABASE_URL would turn the test on a real database.
  const others = Object.entries(process.env).filter(([name]) => !name.startsWith("ASKFIRST_"));
  const env = { ...Object.fromEntries(others), ASKFIRST_DATA_DIR: join(cwd, "data") };
  const flags = ["--listen", "127.0.0.1:0", "--allow-private-host", "127.0.0.1"];
  const child = spawn(program, ["serve", ...flags], { cwd, env });
  const ended = new Promise((done) => child.once("close", done));
  const remove = () => rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
  const onExit = () => (child.kill("SIGKILL"), remove());
  process.once("exit", onExit);
  const close = async () => {
    process.off("exit", onExit);
    child.kill("SIGKILL");
    await ended;
    remove();
  };

  let log = "";
  const advice = "Put askfirst on the PATH, or name it in ASKFIRST_BINARY.";
  child.on("error", (error) => (log += `${error.message}. ${advice}`));
  for (const output of [child.stdout, child.stderr]) output.on("data", (it) => (log += String(it)));
  try {
    const url = await until("askfirst did not start", async () => {
      if (child.exitCode !== null) throw new Error(`askfirst did not start: ${log}`);
      return /listening on (\S+)\s/.exec(log)?.[1];
    });
    const person = (args: string[], input = "") =>
      execFileSync(program, ["person", ...args], { cwd, env, input, stdio: "pipe" }).toString();
    person(["add", PERSON, "--admin", "--password-stdin"], randomUUID());
    const admin = new Http(url, person(["token", PERSON]).trim(), 0, fetch);
    const agent = await admin.send("POST", "/v1/agents", { body: { name: "test-agent" } });
    const body = { name: "backend", role: "vouch" };
    const { key } = await admin.send("POST", `/v1/agents/${String(agent.id)}/keys`, { body });
    const add = (email: string, password: string) =>
      void person(["add", email, "--password-stdin"], password);
    return new Server(url, String(agent.id), String(agent.key), String(key), admin, add, close);
  } catch (error) {
    await close();
    throw error;
  }
}

/**
 * Each answer is to the oldest open ask unless you name one, and gives its callback. While an ask
 * waits for its own user, it is they who answer.
 */
class Server {
  readonly callbackSecret = `whsec_${randomBytes(24).toString("base64")}`;

  constructor(
    readonly url: string,
    readonly agentId: string,
    readonly key: string,
    readonly vouchKey: string,
    private readonly admin: Http,
    /** Adds a member, who can sign in to the console. */
    readonly addPerson: (email: string, password: string) => void,
    /** Stops the server, and deletes its data. */
    readonly close: () => Promise<void>,
  ) {}

  /** The variables that make a client this agent's. */
  get env(): Record<string, string> {
    return {
      ASKFIRST_URL: this.url,
      ASKFIRST_KEY: this.key,
      ASKFIRST_VOUCH_KEY: this.vouchKey,
      ASKFIRST_CALLBACK_SECRET: this.callbackSecret,
    };
  }

  passes(): Passes {
    return new Passes({ url: this.url, key: this.vouchKey });
  }

  client(settings: Settings = {}): AskFirst {
    const { url, key, callbackSecret } = this;
    return new AskFirst({ url, key, callbackSecret, ...settings });
  }

  readonly approve = (ask?: Which, fields?: Fields) =>
    this.answer(ask, { decision: "approve", ...fields });

  readonly decline = (ask?: Which, fields?: Fields) =>
    this.answer(ask, { decision: "decline", ...fields });

  /** Approves the call with `args` in place of its own, as staff, since a user cannot edit. */
  readonly edit = (args: object, ask?: Which, fields?: Fields) =>
    this.approve(ask, { args, ...fields });

  /** A callback about the ask as it is now, such as askfirst sends again after a failure. */
  async callback(ask: Which): Promise<SignedCallback> {
    const shown = await this.api<AskDetails>("GET", `/v1/asks/${idOf(ask)}`);
    const { id, ref = null, user = null, session = null, metadata = null } = shown;
    const state = ["expired", "closed"].includes(shown.state) ? shown.state : "answered";
    const data = { id, state, ref, user, session, metadata };
    const body = stringify({ type: `ask.${state}`, data });
    const [message, now] = [`msg_${randomUUID()}`, new Date()];
    const headers = {
      "webhook-id": message,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      "webhook-signature": new Webhook(this.callbackSecret).sign(message, now, body),
    };
    return { body, headers };
  }

  /** Oldest first. */
  async openAsks(): Promise<AskDetails[]> {
    const path = `/v1/asks?state=open&agent=${this.agentId}&limit=200`;
    return (await this.api<{ asks: AskDetails[] }>("GET", path)).asks.reverse();
  }

  async setRules(rules: object): Promise<void> {
    await this.api("PUT", `/v1/agents/${this.agentId}/rules`, rules);
  }

  /** Calls a route that replies with JSON, as the admin. Throws `AskFirstError` for a refusal. */
  async api<Body = Fields>(method: string, path: string, body?: object): Promise<Body> {
    return (await this.admin.send(method, path, { body })) as Body;
  }

  private async answer(ask: Which | undefined, answer: Fields): Promise<SignedCallback> {
    ask ??= await until("No ask was opened", async () => (await this.openAsks())[0]);
    const path = `/v1/asks/${idOf(ask)}`;
    const shown = await this.api<AskDetails & { revision?: number }>("GET", path);
    const body = { revision: shown.revision, ...answer };
    if (shown.user && shown.waits_for_user && !answer.args) {
      await this.passes().answer(shown.user, shown.id, body);
    } else {
      await this.api("POST", `${path}/answer`, body).catch((error: AskFirstError) => {
        const isUsers = shown.waits_for_user && error.status === 403;
        throw isUsers ? new AskFirstError(NO_EDIT, error.code, error.status) : error;
      });
    }
    return this.callback(ask);
  }
}

export type { Server };

function idOf(ask: Which): string {
  return typeof ask === "string" ? ask : ask.id;
}

async function until<Found>(failure: string, find: () => Promise<Found | undefined>) {
  const deadline = Date.now() + PATIENCE_SECONDS * 1000;
  for (; Date.now() < deadline; await sleep(0.02)) {
    const found = await find();
    if (found !== undefined) return found;
  }
  throw new Error(`${failure} within ${PATIENCE_SECONDS} seconds`);
}

// Checks, in the service that acts, that a person approved exactly this call. Needs `jose`.

import { createRemoteJWKSet, errors, type JWTPayload, jwtVerify } from "jose";
import { AskFirstError } from "./errors.js";
import { isObject, isSame, parse, stringify } from "./json.js";

/** The `user` of a call that is nobody's. `undefined` is refused, since it may be an id that was lost. */
export const NO_USER = Symbol("no user");

/** The receipt does not cover this call. Do not act, and reply with 403. */
export class BadReceipt extends Error {
  override name = "BadReceipt";
}

export interface ReceiptSettings {
  /** askfirst's public address. */
  issuer: string;
  /** The id of the agent that may call this service. */
  agent: string;
  audience: string;
  /** Records a receipt's id in one atomic step, and gives `true` only if it was new. */
  spend: (id: string) => boolean | Promise<boolean>;
  /** A yes that no person gave counts too. */
  allowRules?: boolean;
}

/** What the service is about to do. */
export interface Action {
  user: string | typeof NO_USER;
  tool: string;
  args: object;
}

export interface Receipt {
  decision_id: string;
  args: Record<string, unknown>;
  ref?: string;
  decided_by: { stage: string; people?: string[]; user?: string | null; passkey?: boolean };
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "";
}

export class Receipts {
  readonly #settings: ReceiptSettings;
  readonly #keys: ReturnType<typeof createRemoteJWKSet>;

  constructor(settings: ReceiptSettings) {
    for (const name of ["issuer", "agent", "audience"] as const) {
      if (!isText(settings[name])) throw new TypeError(`Give the ${name} that a receipt must name`);
    }
    const issuer = settings.issuer.trim().replace(/\/+$/, "");
    if (!/^https?:\/\//i.test(issuer)) {
      throw new TypeError("The issuer is askfirst's public address, with http:// or https://");
    }
    if (typeof settings.spend !== "function") {
      throw new TypeError("Give spend, a function that uses a receipt's id up");
    }
    const [agent, audience] = [settings.agent.trim(), settings.audience.trim()];
    this.#settings = { ...settings, issuer, agent, audience };
    const keys = new URL(`${issuer}/.well-known/jwks.json`);
    this.#keys = createRemoteJWKSet(keys, { cooldownDuration: 1000, cacheMaxAge: 300_000 });
  }

  /**
   * Spends the receipt if it covers this action.
   * Throws `BadReceipt`, or `AskFirstError` if askfirst's keys cannot be fetched.
   */
  async verify(receipt: string | null | undefined, { user, tool, args }: Action): Promise<Receipt> {
    if (user !== NO_USER && !isText(user)) {
      throw new BadReceipt("Give the user that you act for, or NO_USER");
    }
    const { jti, call, decided_by } = await this.#claims(receipt);
    if (!isText(jti) || !isObject(call) || !isText(call.args) || !isObject(decided_by)) {
      throw new BadReceipt("The token is not a receipt");
    }
    if ((call.user ?? NO_USER) !== user) throw new BadReceipt("The receipt is for another user");
    if (!isText(tool) || call.tool !== tool) throw new BadReceipt("The receipt is for another tool");
    let approved: unknown, given: unknown;
    try {
      [approved, given] = [parse(call.args), parse(stringify(args))];
    } catch (cause) {
      throw new BadReceipt("The arguments are not JSON", { cause });
    }
    if (!isObject(approved) || !isSame(approved, given)) {
      throw new BadReceipt("The receipt is for other arguments");
    }
    const { allowRules, spend } = this.#settings;
    if (decided_by.stage !== "person" && decided_by.stage !== "user" && allowRules !== true) {
      throw new BadReceipt("No person approved this call");
    }
    if ((await spend(jti)) !== true) {
      throw new BadReceipt("The receipt was already spent, or spend did not give true");
    }
    return { decision_id: jti, args: approved, ref: call.ref ?? undefined, decided_by } as Receipt;
  }

  async #claims(receipt: unknown): Promise<JWTPayload> {
    if (!isText(receipt)) throw new BadReceipt("There is no receipt");
    const { issuer, agent: subject, audience } = this.#settings;
    const required = { issuer, subject, audience, algorithms: ["ES256"], requiredClaims: ["exp"] };
    try {
      return (await jwtVerify(receipt.trim(), this.#keys, required)).payload;
    } catch (cause) {
      // jose has no error of its own for a key set that replies with another status than 200.
      const isRefusal =
        cause instanceof errors.JOSEError &&
        !["ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT"].includes(cause.code);
      if (isRefusal) throw new BadReceipt(`The receipt is not valid: ${cause.message}`, { cause });
      const why = `askfirst's keys could not be fetched: ${String(cause)}`;
      throw new AskFirstError(why, "unreachable");
    }
  }
}

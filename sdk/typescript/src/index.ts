// Ask a person before your agent acts. Only a yes lets a call go; every error is a no.

export { AskFirst } from "./client.js";
export type { Guarded, GuardOptions, Settings, Waiting } from "./client.js";
export type { CallbackRequest } from "./callbacks.js";
export { AskFirstError, BadCallback, NotApproved } from "./errors.js";
export { ExactNumber } from "./json.js";
export { Passes } from "./passes.js";
export type { Pass, PassesSettings, PassOptions } from "./passes.js";
export type * from "./types.js";

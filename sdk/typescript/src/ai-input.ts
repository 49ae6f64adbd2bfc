// A tool's input on its way to the card and back.

import type { Schema } from "ai";
import { ExactNumber, isObject, parse, stringify } from "./json.js";

// The SDK hands over what a tool's schema has made of the model's arguments, and the card shows
// that. A schema may transform, as from euros to cents, so its output need not be valid input.

/** What an edit must fit: the tool's own schema, or just the fields' types if the card cannot fit that. */
export async function schemaOfCard(schema: Schema, input: unknown): Promise<unknown> {
  const shown = parse(stringify(input));
  if ((await schema.validate?.(shown))?.success !== false || !isObject(shown)) {
    return schema.jsonSchema;
  }
  const typeOf = (it: unknown) =>
    ["string", "number", "boolean"].includes(typeof it) ? { type: typeof it } : {};
  const fields = Object.entries(shown).map(([name, it]) => [name, typeOf(it)]);
  return {
    type: "object",
    properties: Object.fromEntries(fields),
    required: Object.keys(shown),
    additionalProperties: false,
  };
}

/** The `approved` arguments. The schema checks an edit and may restore a `Date`, but changes no value. */
export async function asApproved(schema: Schema, input: unknown, approved: unknown) {
  if (stringify(approved) === stringify(input)) return input;
  const checked = await schema.validate?.(approved);
  if (checked?.success === false && (await schema.validate?.(parse(stringify(input))))?.success) {
    throw checked.error;
  }
  return restored(approved, checked?.success ? [input, checked.value] : [input]);
}

/** `value`, with the types that the same places have in `models`. */
function restored(value: unknown, models: unknown[]): unknown {
  const alike = models.filter((it) => it !== undefined && stringify(it) === stringify(value));
  if (alike.length) return alike[0];
  if (typeof value === "string" && models.some((it) => it instanceof Date)) {
    if (Number.isNaN(Date.parse(value))) throw new TypeError(`"${value}" is not a date.`);
    return new Date(value);
  }
  if (Array.isArray(value)) {
    const items = models.filter((it) => Array.isArray(it)).flat();
    return value.map((it) => restored(it, items));
  }
  if (!isObject(value) || value instanceof ExactNumber) return value;
  const within = (name: string) => models.filter(isObject).map((it) => it[name]);
  return Object.fromEntries(
    Object.entries(value).map(([name, it]) => [name, restored(it, within(name))]),
  );
}

// JSON that keeps every digit, so that what runs is what a person saw.

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** A fraction that no `number` spells exactly. A whole number of that size is a `bigint`. */
export class ExactNumber {
  constructor(readonly text: string) {
    if (!/^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text)) {
      throw new TypeError(`${text} is not a number`);
    }
  }

  toString(): string {
    return this.text;
  }
}

function digitsOf(number: string): string {
  const digits = number.replace(/[eE].*|[-.]/g, "");
  return digits.replace(/^0+/, "").replace(/(?<!0)0+$/, "");
}

function exactly(text: string): number | bigint | ExactNumber {
  const near = Number(text);
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(near) ? near : BigInt(text);
  return digitsOf(String(near)) === digitsOf(text) ? near : new ExactNumber(text);
}

// Both ways, such a number passes through JSON's own functions as a string with a random mark.

export function parse(text: string): unknown {
  const mark = crypto.randomUUID();
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') || typeof exactly(token) === "number" ? token : `"${mark}${token}"`,
  );
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? exactly(value.slice(mark.length)) : value,
  );
}

export function stringify(value: unknown): string {
  const mark = crypto.randomUUID();
  const marked = JSON.stringify(value, (name, it: unknown) => {
    if (typeof it === "bigint" || it instanceof ExactNumber) return `${mark}${it.toString()}`;
    // JSON.stringify would turn these into null or {}, and the card would show something else.
    if (
      (typeof it === "number" && !Number.isFinite(it)) ||
      it instanceof Map ||
      it instanceof Set
    ) {
      throw new TypeError(`The value of "${name}" cannot be written as JSON`);
    }
    return it;
  });
  return marked.replace(new RegExp(`"${mark}([^"]*)"`, "g"), "$1");
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether two values that `parse` gave are equal. Numbers are, if they have the same exact value. */
export function isSame(one: unknown, other: unknown): boolean {
  if (isNumber(one) || isNumber(other)) {
    return isNumber(one) && isNumber(other) && valueOf(String(one)) === valueOf(String(other));
  }
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return one === other;
  const [ours, theirs] = [Object.entries(one), new Map(Object.entries(other))];
  return (
    Array.isArray(one) === Array.isArray(other) &&
    ours.length === theirs.size &&
    ours.every(([name, it]) => theirs.has(name) && isSame(it, theirs.get(name)))
  );
}

function isNumber(value: unknown): boolean {
  return typeof value === "number" || typeof value === "bigint" || value instanceof ExactNumber;
}

/** One spelling for each number: its sign, its digits, and the place of the first of them. */
function valueOf(number: string): string {
  const [, sign, whole = "", fraction = "", power = "0"] =
    /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/.exec(number) ?? [];
  const first = (whole + fraction).search(/[1-9]/);
  return first < 0 ? "0" : `${sign}${digitsOf(number)}e${BigInt(power) + BigInt(whole.length - first)}`;
}

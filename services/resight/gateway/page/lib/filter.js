// Turns `shop = north | east, year >= 1990` into the API's filter. JSON passes through.
import { parseExactly } from "./json.js";

const RANGES = { ">": "gt", ">=": "gte", "<": "lt", "<=": "lte" };
const CONDITION = /^([^=!<>]+)(!=|<=|>=|=|<|>)(.+)$/;

/** The filter as JSON text, or null for none. Throws if the text is not a filter. */
export function parseFilter(text) {
  if (text.trim().startsWith("{")) return text;
  const fields = new Map();
  for (const clause of text.split(",").filter((each) => each.trim())) {
    const [, name, operator, value] = CONDITION.exec(clause.trim())?.map((part) => part.trim()) ?? [];
    if (!name)
      throw new Error(`“${clause.trim()}” is not a condition. Write it like shop = north or year >= 1990.`);
    const tests = fields.get(name) ?? {};
    if (operator in RANGES) tests[RANGES[operator]] = typed(value);
    else (tests[operator === "=" ? "in" : "not"] ??= []).push(...value.split("|").flatMap(readings));
    fields.set(name, tests);
  }
  return fields.size ? JSON.stringify(Object.fromEntries(fields)) : null;
}

const typed = (text) => (/^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(text) ? parseExactly(text) : text);

/** Whoever types 1990 means the number and the text alike. */
const readings = (text) => [...new Set([typed(text.trim()), text.trim()])];

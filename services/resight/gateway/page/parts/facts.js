import { h } from "../lib/dom.js";

/** `[term, value]` pairs as a description list. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );

export const metadataFacts = (metadata) =>
  facts(
    Object.entries(metadata).map(([name, value]) => [
      name,
      typeof value === "string" ? value : JSON.stringify(value),
    ]),
  );

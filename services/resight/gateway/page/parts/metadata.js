// Shows a picture's metadata, and edits it as JSON.
import { collectionPath, run } from "../lib/api.js";
import { app } from "../lib/app.js";
import { fill, h } from "../lib/dom.js";
import { parseExactly } from "../lib/json.js";
import { record } from "../lib/records.js";
import { button, form } from "./controls.js";
import { metadataFacts } from "./facts.js";

export function metadataSection(collection, { id, metadata }) {
  const body = h("div");
  const editButton = button("Edit", edit, { symbol: "pen", kind: "plain" });

  function show() {
    fill(body, Object.keys(metadata).length ? metadataFacts(metadata) : h("p.quiet", "None."));
    editButton.hidden = false;
    editButton.focus();
  }

  function edit() {
    const value = JSON.stringify(metadata, null, 2);
    const text = h("textarea", { value, rows: 8, spellcheck: false, ariaLabel: "Metadata as JSON" });
    async function submit() {
      const json = changes(metadata, parseObject(text.value));
      if (Object.keys(json).length) {
        await run("PATCH", `${collectionPath(collection)}/images`, { query: { id }, json });
        ({ metadata } = await record(collection, id));
      }
      show();
    }
    fill(body, form({ submit, label: "Save", beside: button("Cancel", show) }, text));
    editButton.hidden = true;
    text.focus();
  }

  show();
  return h("section.metadata", h("div.row.apart", h("h3", "Metadata"), app.mayWrite && editButton), body);
}

function parseObject(text) {
  const remedy = 'Write an object, such as {"shop": "north"}.';
  let value;
  try {
    value = parseExactly(text.trim() || "{}");
  } catch (error) {
    throw new Error(`This is not JSON: ${error.message}. ${remedy}`, { cause: error });
  }
  if (Object.prototype.toString.call(value) !== "[object Object]") throw new Error(remedy);
  return value;
}

/** Only what was edited, so that the rest stays exactly as stored. Null removes a field. */
function changes(before, after) {
  const removed = Object.keys(before).filter((name) => !Object.hasOwn(after, name));
  const edited = Object.entries(after).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]),
  );
  return Object.fromEntries([...removed.map((name) => [name, null]), ...edited]);
}

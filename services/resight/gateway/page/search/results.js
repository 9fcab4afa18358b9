// Runs searches and shows their hits. A new search supersedes the one before it.
import { collectionPath, run } from "../lib/api.js";
import { app } from "../lib/app.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { records } from "../lib/records.js";
import { superseding } from "../lib/timing.js";
import { extend, grid } from "../parts/card.js";
import { button } from "../parts/controls.js";
import { failure, loading, notice } from "../parts/states.js";
import { hitCard } from "./hit.js";

const PAGE = 24;
// After this long, the page says that the search is waiting.
const PATIENCE_SECONDS = 5;

export function resultList(collection) {
  const summary = h("p.summary", { role: "status" });
  const body = h("div");
  const element = h("section.results", { ariaLabel: "Results" }, summary, body);
  const list = grid("Hits");
  const nextSearch = superseding();
  let shown = new Map(); // Cards by id.

  async function page(query, offset, signal) {
    // One hit more than is shown tells whether another page follows.
    const form = { ...query.fields, offset, limit: PAGE + 1 };
    const onProgress = () => fill(summary, "Still searching. The workers are busy or starting.");
    const result = await run("POST", `${collectionPath(collection)}/searches`, {
      form,
      signal,
      onProgress,
      wait: PATIENCE_SECONDS,
    });
    const hits = result.hits.slice(0, PAGE);
    const images = await records(
      collection,
      hits.map(({ id }) => id),
      signal,
    );
    signal.throwIfAborted();
    const cards = hits
      .filter(({ id }) => images.has(id))
      .map((hit) => [hit.id, hitCard(collection, query, hit, images.get(hit.id), shown.get(hit.id))]);
    return { ...result, cards, more: result.hits.length > PAGE };
  }

  function showHits(query, result, offset, signal) {
    const noun = query.fields.mode === "match" && !query.fields.method ? ["match", "matches"] : ["result"];
    const found = result.more ? `First ${count(shown.size, ...noun)}` : count(shown.size, ...noun);
    fill(summary, h("strong", found), scope(query, result));
    body.querySelector(".more")?.remove();
    if (!list.parentNode) fill(body, list);
    if (result.more) body.append(button("Show more", showMore, { kind: "more" }));

    async function showMore() {
      const next = await page(query, offset + PAGE, signal);
      const fresh = next.cards.filter(([id]) => !shown.has(id));
      shown = new Map([...shown, ...fresh]);
      extend(
        list,
        fresh.map(([, card]) => card),
      );
      showHits(query, next, offset + PAGE, signal);
    }
  }

  function replace(content) {
    nextSearch();
    shown = new Map();
    element.ariaBusy = null;
    fill(summary);
    fill(body, content);
  }

  /** `makeQuery` gives `{fields, picture}`. Earlier hits stay until the new ones come. */
  async function search(makeQuery) {
    const signal = nextSearch();
    element.ariaBusy = "true";
    if (!shown.size) fill(body, loading("Searching…"));
    try {
      const query = await makeQuery();
      const result = await page(query, 0, signal);
      if (!result.cards.length) return replace(nothingFound(query, result));
      shown = new Map(result.cards);
      fill(list, [...shown.values()]);
      showHits(query, result, 0, signal);
      element.ariaBusy = null;
    } catch (error) {
      if (!signal.aborted) replace(failure(error, () => search(makeQuery)));
    }
  }

  /** Drops the hits whose pictures have been removed. */
  async function prune() {
    const before = shown;
    const left = await records(collection, [...before.keys()]);
    if (shown !== before || left.size === before.size) return;
    for (const [id, card] of shown) if (!left.has(id) && shown.delete(id)) card.remove();
    fill(summary, h("strong", count(shown.size, "result")), " left");
  }

  return { element, search, replace, prune };
}

function scope({ fields }, { searched, pending }) {
  return ` among ${count(searched, fields.filter ? "filtered picture" : "picture")}${pending ? `; ${number(pending)} more being added` : ""}`;
}

function nothingFound(query, result) {
  const { fields, picture } = query;
  if (result.note) return notice("search", "Nothing found", result.note);
  if (fields.filter && !result.searched)
    return notice("search", "Nothing to search", "No picture passes the filter.");
  if (fields.mode !== "match")
    return notice("search", "Nothing found", `There is no result${scope(query, result)}.`);
  const similar = button("Show similar pictures", () => app.go("search", { picture, mode: "similar" }));
  return notice("search", "No match", `This picture does not appear${scope(query, result)}.`, similar);
}

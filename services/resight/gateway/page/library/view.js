// Browsing, adding and removing pictures.
import { call, collectionPath } from "../lib/api.js";
import { app } from "../lib/app.js";
import { fill, h } from "../lib/dom.js";
import { bytes, count, dimensions, number } from "../lib/format.js";
import { debounced, superseding } from "../lib/timing.js";
import { card, extend, grid } from "../parts/card.js";
import { button, field, fileButton, filterBox } from "../parts/controls.js";
import { openDetails } from "../parts/details.js";
import { emptyCollection, failure, loading, notice } from "../parts/states.js";
import { thumbnail } from "../parts/thumbnail.js";
import { toastError } from "../parts/toast.js";
import { chosenFiles, droppedFiles } from "./files.js";
import { addWithProgress } from "./progress.js";
import { selection } from "./selection.js";

const PAGE = 60;

export function libraryView(collection) {
  const [total, body, list] = [h("p.quiet"), h("div", loading("Loading…")), grid("Pictures")];
  const prefix = h("input", {
    type: "search",
    placeholder: "holidays/2024/",
    oninput: debounced(() => load(PAGE)),
  });
  const filter = filterBox(() => load(PAGE));
  const filters = h("div.filters", field("Id starts with", prefix), filter.element);
  const selected = selection(collection, list);
  const more = button("Show more", showMore, { kind: "more" });
  const nextLoad = superseding();
  let cards = new Map();
  let following; // Asks for the next page.

  const addButtons = () => {
    const add = (files) => addWithProgress(collection, chosenFiles(files));
    return [
      fileButton("Add a folder", add, { chooser: { webkitdirectory: true }, symbol: "folder" }),
      fileButton("Add files", add, { chooser: { multiple: true }, symbol: "plus", kind: "primary" }),
    ];
  };

  function imageCard(image) {
    const { id, sha256 } = image;
    const key = `${sha256} ${id}`;
    const made =
      cards.get(key) ??
      card({
        id,
        frame: thumbnail(collection, id),
        open: () => openDetails(collection, id),
        lines: [`${dimensions(image)} · ${bytes(image.bytes)}`],
        corner: app.mayWrite && selected.checkbox(id),
      });
    return [key, made];
  }

  async function page(query, signal) {
    const { images, next } = await call("GET", `${collectionPath(collection)}/images`, { query, signal });
    following = () => page({ ...query, limit: PAGE, after: next }, signal);
    more.hidden = next === null;
    return images.map(imageCard);
  }

  async function showMore() {
    const added = await following();
    cards = new Map([...cards, ...added]);
    extend(
      list,
      added.map(([, element]) => element),
    );
  }

  /** By default, loads as much as was shown, so that a change keeps the reader's place. */
  async function load(limit = Math.min(Math.max(cards.size, PAGE), 1000)) {
    const signal = nextLoad();
    const { images, pending } = app.collection;
    fill(total, count(images, "picture"), pending ? `, ${number(pending)} being added` : "");
    filters.hidden = !images;
    try {
      cards = new Map(
        images ? await page({ limit, prefix: prefix.value || null, filter: filter.value() }, signal) : [],
      );
      fill(list, [...cards.values()]);
      if (cards.size) fill(body, list, more);
      else
        fill(
          body,
          images
            ? notice("search", "No picture fits", "Shorten the id, or loosen the filter.")
            : invitation(),
        );
    } catch (error) {
      if (signal.aborted) return;
      fill(list);
      fill(
        body,
        failure(error, () => load()),
      );
    }
    selected.update();
  }

  function invitation() {
    if (!app.mayWrite) return emptyCollection();
    const text = [
      "Drop files or a folder here. For a large library, ",
      h("code", "resight add FOLDER"),
      " is quicker.",
    ];
    return notice("library", "Add your first pictures", text);
  }

  const element = h(
    "div.view",
    h("div.heading", h("div", h("h1", "Library"), total), app.mayWrite && h("div.row", addButtons())),
    filters,
    body,
    selected.element,
  );
  return {
    element,
    enter() {
      load();
      app.refresh().catch(toastError);
    },
    changed: () => element.isConnected && load(),
    drop: app.mayWrite && {
      hint: `Drop files or folders to add them to ${collection}`,
      take: (transfer) => addWithProgress(collection, droppedFiles(transfer)),
    },
  };
}

// Looking for duplicates, and paging through the last result.
import { call, cancel, collectionPath, follow } from "../lib/api.js";
import { app } from "../lib/app.js";
import { fill, h } from "../lib/dom.js";
import { count, number, percent } from "../lib/format.js";
import { superseding } from "../lib/timing.js";
import { button } from "../parts/controls.js";
import { emptyCollection, failure, loading, notice } from "../parts/states.js";
import { toast } from "../parts/toast.js";
import { groupPanel } from "./group.js";

const PAGE = 20;

export function duplicatesView(collection) {
  const path = `${collectionPath(collection)}/duplicates`;
  const [running, body] = [h("div"), h("div.stack", loading("Loading…"))];
  const startButton = button("Find duplicates", start, { symbol: "duplicates", kind: "primary" });
  const nextLoad = superseding();
  let panels = new Map(); // By their pictures, so that a reload keeps the ticks.
  let offset = 0;
  let visit;

  async function start() {
    watch(await call("POST", path), visit);
  }

  async function watch(job, signal) {
    const [bar, label] = [h("progress", { ariaLabel: "Examined" }), h("strong")];
    const onProgress = ({ state, progress }) => {
      if (progress) bar.value = progress;
      fill(label, state === "queued" ? "Waiting for a worker…" : `Comparing pictures: ${percent(progress)}`);
    };
    startButton.disabled = true;
    fill(
      running,
      h(
        "div.panel.stack",
        h(
          "div.row.apart",
          label,
          button("Cancel", () => cancel(job)),
        ),
        bar,
      ),
    );
    try {
      const { state, result } = await follow(job, { signal, onProgress, wait: 1 });
      toast(state === "cancelled" ? "Cancelled." : `Examined ${count(result.examined, "picture")}.`);
      fill(running);
      await load(0);
    } catch (error) {
      if (signal.aborted) return;
      fill(running, h("p.panel.problem", { role: "alert" }, error.message));
    }
    startButton.disabled = false;
  }

  async function load(from = offset) {
    const signal = nextLoad();
    startButton.hidden = !app.collection.images;
    if (!app.collection.images) return fill(body, emptyCollection());
    try {
      const { groups, total } = await call("GET", path, { query: { limit: PAGE, offset: from }, signal });
      if (!groups.length && from) return await load(Math.max(from - PAGE, 0));
      offset = from;
      if (!total)
        return fill(
          body,
          notice("check", "No duplicates", "The last run left no group of copies to review."),
        );
      panels = new Map(
        groups.map((group) => {
          const key = JSON.stringify(group);
          return [key, panels.get(key) ?? groupPanel(collection, group)];
        }),
      );
      fill(
        body,
        h("p.summary", h("strong", count(total, "group")), " in the last run"),
        [...panels.values()],
        total > PAGE && pager(total),
      );
    } catch (error) {
      if (signal.aborted) return;
      const text =
        "Find duplicates groups the copies of each picture, also resized or edited ones, and suggests which to keep.";
      fill(
        body,
        error.status === 404 ? notice("duplicates", "Not examined yet", text) : failure(error, () => load()),
      );
    }
  }

  function pager(total) {
    const turn = (label, to) =>
      Object.assign(
        button(label, () => load(to).then(() => scrollTo(0, 0))),
        { disabled: to < 0 || to >= total },
      );
    const range = `${number(offset + 1)} to ${number(Math.min(offset + PAGE, total))}`;
    return h(
      "div.row.apart",
      turn("Previous", offset - PAGE),
      h("small", range),
      turn("Next", offset + PAGE),
    );
  }

  const element = h(
    "div.view",
    h(
      "div.heading",
      h(
        "div",
        h("h1", "Duplicates"),
        h("p.quiet", "Removing a picture from the index leaves your own file alone."),
      ),
      startButton,
    ),
    running,
    body,
  );
  return {
    element,
    async enter(signal) {
      visit = signal;
      fill(running);
      startButton.disabled = false;
      try {
        await app.refresh();
        await load();
        const { jobs } = await call("GET", "/v1/jobs", { query: { collection, active: true }, signal });
        const job = jobs.find(({ kind }) => kind === "duplicates");
        if (job && !startButton.disabled) watch(job, signal);
      } catch (error) {
        if (!signal.aborted)
          fill(
            body,
            failure(error, () => load()),
          );
      }
    },
    changed: () => element.isConnected && load(),
  };
}

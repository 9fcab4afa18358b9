// Workers, queues, room, collections and jobs, read again for as long as the view is open.
import { call } from "../lib/api.js";
import { app } from "../lib/app.js";
import { fill, h } from "../lib/dom.js";
import { bytes, count, duration, number } from "../lib/format.js";
import { pause } from "../lib/timing.js";
import { facts } from "../parts/facts.js";
import { failure, loading } from "../parts/states.js";
import { collectionTable, jobTable } from "./tables.js";

const REFRESH_SECONDS = 2;
const JOBS_SHOWN = 20;
const PURPOSES = {
  extraction: "Describes pictures",
  indexing: "Writes the index",
  ranking: "Answers searches",
};

export function statusView() {
  const version = h("span");
  const problem = h("div", loading("Loading…"));
  const [services, collections, jobs] = [
    changing(serviceTiles),
    changing(collectionTable),
    changing(jobTable),
  ];
  const body = h(
    "div.view",
    { hidden: true },
    services.element,
    collections.element,
    app.mayWrite && jobs.element,
  );

  async function read(signal) {
    const [status, recent] = await Promise.all([
      call("GET", "/v1/status", { signal }),
      app.mayWrite && call("GET", "/v1/jobs", { query: { limit: JOBS_SHOWN }, signal }),
      app.refresh(),
    ]);
    fill(version, `Resight ${status.version} · `);
    services.show(status);
    collections.show(app.collections);
    if (recent) jobs.show(recent.jobs);
  }

  return {
    element: h(
      "div.view",
      h(
        "div.heading",
        h("div", h("h1", "Status"), h("p.quiet", version, h("a", { href: "/docs" }, "API documentation"))),
      ),
      problem,
      body,
    ),
    async enter(signal) {
      while (!signal.aborted) {
        const error = document.hidden ? null : await read(signal).catch((caught) => caught);
        if (signal.aborted) return;
        fill(problem, error && failure(error));
        body.hidden = Boolean(error);
        await pause(REFRESH_SECONDS, signal);
      }
    },
  };
}

/** Draws again only when the data differs, so that focus and selected text survive a refresh. */
function changing(draw) {
  const element = h("div");
  let drawn;
  function show(data) {
    if (drawn === JSON.stringify(data)) return;
    drawn = JSON.stringify(data);
    fill(element, draw(data));
  }
  return { element, show };
}

function serviceTiles({ services, index_bytes, free_memory_bytes, free_disk_bytes }) {
  const tile = (title, badge, text, pairs) =>
    h(
      "section.panel",
      { ariaLabel: title },
      h("div.row.apart", h("h2", title), badge),
      h("small", text),
      facts(pairs),
    );
  const known = (amount) => (amount === null ? "Unknown" : bytes(amount));
  return h(
    "div.tiles",
    Object.entries(services).map(([name, { workers, queued, oldest_seconds }]) =>
      tile(
        name,
        workers ? h("span.badge.good", count(workers, "worker")) : h("span.badge.bad", "No worker"),
        PURPOSES[name],
        [
          ["Queued", number(queued)],
          ["Longest wait", queued ? duration(oldest_seconds) : "None"],
        ],
      ),
    ),
    tile("room", null, `The index takes ${bytes(index_bytes)} of memory`, [
      ["Free memory", known(free_memory_bytes)],
      ["Free disk", known(free_disk_bytes)],
    ]),
  );
}

import { call, cancel, collectionPath } from "../lib/api.js";
import { app } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { count, number, percent } from "../lib/format.js";
import { button, iconButton } from "../parts/controls.js";
import { confirmed } from "../parts/dialog.js";

const CANCELLABLE = ["add", "search", "compare", "duplicates", "rebuild"];
const TONES = { succeeded: ".good", failed: ".bad" };

function table(title, headings, rows, none) {
  return h(
    "section.panel.stack",
    { ariaLabel: title },
    h("h2", title),
    rows.length
      ? h(
          "div.scrolls",
          h(
            "table",
            h(
              "thead",
              h(
                "tr",
                headings.map((heading) => h("th", heading)),
                app.mayWrite && h("td"),
              ),
            ),
            h(
              "tbody",
              rows.map(([cells, action]) =>
                h(
                  "tr",
                  cells.map((cell) => h("td", cell)),
                  app.mayWrite && h("td.action", action),
                ),
              ),
            ),
          ),
        )
      : h("p.quiet", none),
  );
}

export function collectionTable(collections) {
  const rows = collections.map(({ name, images, pending, settings, rebuild }) => [
    [
      [name, rebuild && h("span.badge", `Rebuilding: ${percent(rebuild.progress)}`)],
      number(images),
      number(pending),
      settings.model,
    ],
    iconButton("trash", `Delete ${name}`, () => deleteCollection(name, images)),
  ]);
  return table("Collections", ["Name", "Pictures", "Pending", "Model"], rows, "There is no collection yet.");
}

export function jobTable(jobs) {
  const rows = jobs.map((job) => {
    const active = job.state === "queued" || job.state === "running";
    const state = h(
      `span.badge${TONES[job.state] ?? ""}`,
      job.state,
      job.state === "running" && ` ${percent(job.progress)}`,
    );
    const created = new Date(job.created);
    return [
      [
        job.kind,
        job.collection,
        [state, job.error && h("small", job.error.message)],
        h("time", { title: created.toLocaleString() }, created.toLocaleTimeString()),
      ],
      active && CANCELLABLE.includes(job.kind) && button("Cancel", () => cancel(job), { kind: "plain" }),
    ];
  });
  return table("Recent jobs", ["Job", "Collection", "State", "Started"], rows, "No job in the last day.");
}

function deleteCollection(name, images) {
  return confirmed({
    title: `Delete the collection ${name}?`,
    text: `Resight deletes its copies of ${count(images, "picture")}, with their metadata, for good. Your files stay where they are.`,
    label: "Delete",
    async action() {
      await call("DELETE", collectionPath(name));
      await app.refresh();
    },
  });
}

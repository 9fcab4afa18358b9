// An upload's panel in the tray, where it stays in sight from every view.
import { app } from "../lib/app.js";
import { fill, h } from "../lib/dom.js";
import { count, duration, number } from "../lib/format.js";
import { coalesced, pause } from "../lib/timing.js";
import { button, iconButton } from "../parts/controls.js";
import { toastError } from "../parts/toast.js";
import { worthSending } from "./files.js";
import { upload } from "./upload.js";

// How often the views learn of new pictures during an upload.
const REFRESH_SECONDS = 3;

/** `found` is a list of `{file, path}`, or the promise of one. */
export async function addWithProgress(collection, found) {
  const tally = { added: 0, present: 0, refused: 0, skipped: 0 };
  const stop = new AbortController();
  const [title, bar, summary] = [
    h("strong", "Reading the files…"),
    h("progress", { ariaLabel: "Added" }),
    h("small", { role: "status" }),
  ];
  const [problem, refusals] = [
    h("p.problem", { role: "alert" }),
    h("ul.refusals", { ariaLabel: "Refused files", tabIndex: 0 }),
  ];
  const action = h(
    "span",
    button("Stop", () => stop.abort(), { kind: "plain" }),
  );
  const panel = h(
    "section.panel.upload",
    { ariaLabel: "Upload" },
    h("div.row.apart", title, action),
    bar,
    summary,
    problem,
    refusals,
  );
  const started = performance.now();
  let total = 0;

  function advance(fate, amount) {
    tally[fate] += amount;
    const done = tally.added + tally.present + tally.refused;
    const left = (((performance.now() - started) / 1000) * (total - done)) / done;
    bar.value = done / total || 0;
    fill(title, `Adding to ${collection}: ${number(done)} of ${number(total)}`);
    fill(summary, describe(tally), tally.added && done < total ? ` · ${duration(left)} left` : "");
    fill(problem);
  }

  const showArrivals = coalesced(async () => {
    await app.refresh().catch(toastError);
    await pause(REFRESH_SECONDS, stop.signal);
  });

  const report = {
    added(amount) {
      advance("added", amount);
      showArrivals();
    },
    present: () => advance("present", 1),
    refused(path, reason) {
      refusals.append(h("li", h("span.name", { title: path }, path), h("small", reason)));
      advance("refused", 1);
    },
    waiting: (reason) => fill(problem, `Waiting. ${reason}`),
  };

  const warn = (event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  document.getElementById("tray").append(panel);
  try {
    const all = await found;
    const entries = all.filter(worthSending);
    total = entries.length;
    advance("skipped", all.length - total);
    await app.refresh();
    await upload(collection, entries, report, stop.signal);
    const added = tally.added ? count(tally.added, "picture") : "nothing";
    fill(title, stop.signal.aborted ? "Stopped" : `Added ${added} to ${collection}`);
  } catch (error) {
    fill(title, "Interrupted");
    fill(problem, `${error.message} Adding the same files again goes on from here.`);
  }
  removeEventListener("beforeunload", warn);
  bar.remove();
  fill(summary, describe(tally));
  fill(
    action,
    iconButton("close", "Dismiss", () => panel.remove()),
  );
  await app.refresh({ contentsChanged: true }).catch(toastError);
}

function describe({ added, present, refused, skipped }) {
  const parts = [
    [added, "added"],
    [present, "here already"],
    [refused, "refused"],
    [skipped, "skipped: hidden, or no picture"],
  ];
  return parts
    .filter(([amount]) => amount)
    .map(([amount, fate]) => `${number(amount)} ${fate}`)
    .join(" · ");
}

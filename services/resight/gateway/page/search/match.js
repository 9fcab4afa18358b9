// Why a hit matched: both pictures side by side, or one laid over the other.
import { run } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, dimensions, number, percent, shortName } from "../lib/format.js";
import { storedPicture } from "../lib/pictures.js";
import { button, segments } from "../parts/controls.js";
import { openDetails, searchButtons } from "../parts/details.js";
import { openDialog } from "../parts/dialog.js";
import { facts, metadataFacts } from "../parts/facts.js";
import { failure, loading } from "../parts/states.js";
import { overlay } from "./overlay.js";
import { sideBySide } from "./side-by-side.js";

export function describeKind({ kind, mirrored }) {
  return (kind === "copy" ? "Copy" : "Another view") + (mirrored ? ", mirrored" : "");
}

export async function openMatch(collection, query, hit, image) {
  const body = h("div.stack", loading("Opening…"));
  const dialog = openDialog(shortName(hit.id), "wide", body);
  let picture;
  try {
    picture = await storedPicture(collection, image);
  } catch (error) {
    return fill(body, failure(error));
  }

  const pair = sideBySide(query.picture, picture, hit);
  const views = { pair, overlay: query.picture.pixels && overlay(query.picture, picture, hit) };
  const [well, controls] = [h("div.well"), h("div.row.match-controls")];
  const tabs = segments("View", { pair: "Side by side", overlay: "Overlay" }, show);
  function show() {
    fill(well, views[tabs.value()].element);
    fill(controls, views[tabs.value()].controls);
  }
  show();

  const details = () => {
    dialog.close();
    openDetails(collection, hit.id);
  };
  fill(
    body,
    h(
      "div.row.apart",
      views.overlay ? tabs.element : h("small", "This browser cannot show the query's file."),
      controls,
    ),
    well,
    h(
      "div.figures",
      facts([
        ["Kind", describeKind(hit)],
        ["Score", hit.score.toFixed(2)],
        ["Features that agree", number(hit.inliers)],
        ["Of the query", percent(hit.query_coverage)],
        ["Of the hit", percent(hit.hit_coverage)],
        ["Hit's size", `${dimensions(image)} · ${bytes(image.bytes)}`],
      ]),
    ),
    metadataFacts(hit.metadata),
    h("div.row", searchButtons(dialog, picture), button("Details", details)),
  );

  const form = { ...query.picture.fields, region: query.fields.region, other_id: hit.id, collection };
  await run("POST", "/v1/comparisons", { form }).then(
    ({ points }) => pair.showPoints(points),
    pair.showProblem,
  );
}

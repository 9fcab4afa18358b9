// One stored picture, with its record and what can be done with it.
import { collectionPath, fetchFile } from "../lib/api.js";
import { app } from "../lib/app.js";
import { fill, h, shaped } from "../lib/dom.js";
import { bytes, count, dimensions, shortName } from "../lib/format.js";
import { painted, storedPicture } from "../lib/pictures.js";
import { record } from "../lib/records.js";
import { button } from "./controls.js";
import { openDialog } from "./dialog.js";
import { facts } from "./facts.js";
import { metadataSection } from "./metadata.js";
import { removePictures } from "./remove.js";
import { failure, loading } from "./states.js";

export async function openDetails(collection, id) {
  const body = h("div", loading("Opening…"));
  const dialog = openDialog(shortName(id), "wide", body);
  try {
    const image = await record(collection, id);
    const picture = await storedPicture(collection, image);
    const remove = async () => (await removePictures(collection, [id])) && dialog.close();
    fill(
      body,
      h(
        "div.details",
        h("div.well", shaped(h("div.stage", painted(picture)), picture)),
        h(
          "div.stack",
          h("div.row", searchButtons(dialog, picture)),
          recordFacts(image),
          metadataSection(collection, image),
          app.mayWrite &&
            h(
              "div.row.last",
              button("Download", () => download(collection, id), { symbol: "download" }),
              button("Remove from index", remove, { symbol: "trash", kind: "wary" }),
            ),
        ),
      ),
    );
  } catch (error) {
    fill(body, failure(error));
  }
}

/** Buttons that close the dialog and search by its picture. */
export function searchButtons(dialog, picture) {
  const search = (mode) => () => {
    dialog.close();
    app.go("search", { picture, mode });
  };
  return [
    button("More like this", search("similar"), { symbol: "search", kind: "primary" }),
    button("Find its matches", search("match")),
  ];
}

function recordFacts(image) {
  const frames = image.frames > 1 ? ` · first of ${count(image.frames, "frame")}` : "";
  return facts([
    ["Id", image.id],
    ["File", image.filename],
    ["Size", `${dimensions(image)} · ${bytes(image.bytes)}${frames}`],
    ["SHA-256", h("code", image.sha256)],
  ]);
}

async function download(collection, id) {
  const file = await fetchFile(`${collectionPath(collection)}/original`, { query: { id } });
  const href = URL.createObjectURL(file);
  h("a", { href, download: file.name }).click();
  URL.revokeObjectURL(href);
}

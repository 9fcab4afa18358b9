// Choosing a collection and making a new one.
import { call, collectionPath } from "./lib/api.js";
import { app } from "./lib/app.js";
import { h } from "./lib/dom.js";
import { field, form, iconButton, select } from "./parts/controls.js";
import { openDialog } from "./parts/dialog.js";

export function collectionPicker() {
  const picker = h("select", { ariaLabel: "Collection", onchange: () => app.choose(picker.value) });
  const list = () => {
    const current = app.collection.name;
    const names = new Set([...app.collections.map(({ name }) => name), current]);
    picker.replaceChildren(...[...names].map((name) => h("option", { selected: name === current }, name)));
  };
  app.on("changed", list);
  app.on("chosen", list);
  list();
  return h("div.picker", picker, app.mayWrite && iconButton("plus", "New collection", askForCollection));
}

function askForCollection() {
  const name = h("input", { required: true, autofocus: true, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}" });
  const model = select({
    "dinov2-small": "Look-alikes and drawings (dinov2-small)",
    "siglip2-base": "Also words; a 1.5 GB download (siglip2-base)",
    none: "No model, no download",
  });
  const originals = select({ keep: "Keep a copy of each file", preview: "Keep only a reduced preview" });
  const detail = select({ normal: "Normal", high: "High: finds small crops of large scans" });

  async function submit() {
    await app.refresh();
    if (app.collections.some((each) => each.name === name.value)) {
      throw new Error(`There is a collection named ${name.value} already. Choose another name.`);
    }
    const json = { model: model.value, originals: originals.value, detail: detail.value };
    await call("PUT", collectionPath(name.value), { json });
    await app.refresh();
    dialog.close();
    app.choose(name.value);
    app.go("library");
  }

  const dialog = openDialog(
    "New collection",
    "narrow",
    form(
      { submit, label: "Create" },
      field("Name", name, "Letters, digits, dots, dashes and underscores."),
      field("Model", model),
      field("Originals", originals),
      field("Detail", detail),
    ),
  );
}

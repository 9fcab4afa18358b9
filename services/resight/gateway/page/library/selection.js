// The ticked cards of a list, and the bar that acts on them.
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { button } from "../parts/controls.js";
import { removePictures } from "../parts/remove.js";

export function selection(collection, list) {
  const boxes = () => [...list.querySelectorAll("input")];
  const ids = () =>
    boxes()
      .filter(({ checked }) => checked)
      .map(({ value }) => value);
  const label = h("strong", { role: "status" });
  const element = h(
    "div.selection.row",
    { hidden: true },
    label,
    button("All shown", () => tick(true), { kind: "plain" }),
    button("None", () => tick(false), { kind: "plain" }),
    button("Remove from index", () => removePictures(collection, ids()), { symbol: "trash", kind: "wary" }),
  );

  function tick(checked) {
    boxes().forEach((box) => (box.checked = checked));
    update();
  }

  function update() {
    const { length } = ids();
    element.hidden = !length;
    fill(label, `${number(length)} selected`);
  }

  const checkbox = (id) =>
    h(
      "label.corner",
      h("input", { type: "checkbox", value: id, ariaLabel: `Select ${id}`, onchange: update }),
    );
  return { element, checkbox, update };
}

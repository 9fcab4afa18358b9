// One group of copies. The extras start out ticked for removal; at least one picture always stays.
import { fill, h } from "../lib/dom.js";
import { bytes, count, dimensions } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { card, grid } from "../parts/card.js";
import { button } from "../parts/controls.js";
import { openDetails } from "../parts/details.js";
import { removePictures } from "../parts/remove.js";
import { thumbnail } from "../parts/thumbnail.js";

export function groupPanel(collection, { keep, extras }) {
  const images = [keep, ...extras];
  const boxes = images.map((image) =>
    h("input", {
      type: "checkbox",
      checked: image !== keep,
      ariaLabel: `Remove ${image.id}`,
      onchange: update,
    }),
  );
  const ticked = () => images.filter((_, i) => boxes[i].checked);
  const summary = h("small");
  const remove = button(
    "",
    () =>
      removePictures(
        collection,
        ticked().map(({ id }) => id),
      ),
    { kind: "wary" },
  );

  function update() {
    const { length } = ticked();
    const size = ticked().reduce((sum, image) => sum + image.bytes, 0);
    remove.disabled = !length || length === images.length;
    fill(remove, icon("trash"), `Remove ${length} from index`);
    fill(summary, length === images.length ? "Keep at least one." : `${bytes(size)} ticked`);
  }

  const cards = images.map((image, i) =>
    card({
      id: image.id,
      frame: thumbnail(collection, image.id),
      open: () => openDetails(collection, image.id),
      lines: [
        image.id.includes("/") && image.id.slice(0, image.id.lastIndexOf("/") + 1),
        `${dimensions(image)} · ${bytes(image.bytes)}`,
        image === keep
          ? h("span.badge.good", "Suggested keeper")
          : h("span.badge", image.identical ? "Identical file" : `Copy · ${image.score.toFixed(2)}`),
      ].filter(Boolean),
      corner: h("label.corner", boxes[i], "Remove"),
    }),
  );
  update();
  return h(
    "section.panel.stack.group",
    h("div.row.apart", h("div.row", h("h2", count(images.length, "copy", "copies")), summary), remove),
    fill(grid("Copies"), cards),
  );
}

import { app } from "../lib/app.js";
import { h, svg } from "../lib/dom.js";
import { dimensions } from "../lib/format.js";
import { storedPicture } from "../lib/pictures.js";
import { card } from "../parts/card.js";
import { iconButton } from "../parts/controls.js";
import { openDetails } from "../parts/details.js";
import { thumbnail } from "../parts/thumbnail.js";
import { describeKind, openMatch } from "./match.js";
import { outline } from "./side-by-side.js";

/** A hit's card. It takes the thumbnail over from the same picture's `earlier` card, so that nothing flickers. */
export function hitCard(collection, query, hit, image, earlier) {
  const frame = earlier?.querySelector(".thumbnail") ?? thumbnail(collection, hit.id);
  frame.querySelector(".marks")?.remove();
  if (hit.kind) {
    frame.append(
      svg("svg", { class: "marks", viewBox: `0 0 ${image.width} ${image.height}` }, outline(hit.hit_outline)),
    );
  }
  const more = async () =>
    app.go("search", { picture: await storedPicture(collection, image), mode: "similar" });
  return card({
    id: hit.id,
    frame,
    open: () => (hit.kind ? openMatch(collection, query, hit, image) : openDetails(collection, hit.id)),
    badge: h("span.score", { title: "Score, from 0 to 1" }, hit.score.toFixed(2)),
    lines: [hit.kind ? `${describeKind(hit)} · ${dimensions(image)}` : dimensions(image)],
    corner: h("span.corner", iconButton("search", "More like this", more)),
  });
}

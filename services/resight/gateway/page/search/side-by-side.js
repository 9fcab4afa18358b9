// Two pictures on one stage, with the matched outlines, and lines between matched points.
import { fill, h, place, shaped, svg } from "../lib/dom.js";
import { painted } from "../lib/pictures.js";

// In the stage's own units: the height of a row of pictures, or the width of a stack.
const CELL = 1000;
const GAP = 48;
// More lines than this hide the pictures. Every point still gets its dot.
const MAX_LINES = 40;

export const outline = (corners) => svg("polygon", { class: "outline", points: corners.join(" ") });

export function sideBySide(query, hit, match) {
  const sides = [
    { picture: query, corners: match.query_outline, end: 0, label: "Query" },
    { picture: hit, corners: match.hit_outline, end: 1, label: "Hit" },
  ].filter(({ picture }) => picture.pixels);
  const { size, boxes } = layOut(
    sides.map(({ picture }) => picture),
    matchMedia("(max-width: 720px)").matches,
  );
  const onStage = (i, [x, y]) => {
    const [left, top, width] = boxes[i];
    const scale = width / sides[i].picture.width;
    return [left + x * scale, top + y * scale];
  };

  const points = svg("g", { class: "points" });
  const panes = sides.map(({ picture, corners, label }, i) =>
    place(
      h(
        "div.pane",
        painted(picture),
        svg("svg", { class: "marks", viewBox: `0 0 ${picture.width} ${picture.height}` }, outline(corners)),
        h("span.tag", label),
      ),
      boxes[i],
      size,
    ),
  );
  const marks = svg("svg", { class: "marks", viewBox: `0 0 ${size.width} ${size.height}` }, points);
  const toggle = h("input", {
    type: "checkbox",
    checked: true,
    onchange: () => points.classList.toggle("off"),
  });
  const controls = h("div.row", h("small", { role: "status" }, "Finding the matched points…"));

  return {
    element: shaped(h("div.stage.pair", panes, marks), size),
    controls,
    showPoints(pairs) {
      const placed = pairs.map((pair) => sides.map(({ end }, i) => onStage(i, pair[end])));
      const linked = placed.filter((_, i) => i % Math.ceil(placed.length / MAX_LINES) === 0);
      fill(
        points,
        svg("path", { class: "lines", d: linked.map((ends) => `M${ends.join("L")}`).join("") }),
        svg("path", {
          class: "dots",
          d: placed
            .flat()
            .map((point) => `M${point}h0`)
            .join(""),
        }),
      );
      fill(
        controls,
        pairs.length ? h("label.check", toggle, "Matched points") : h("small", "No points to show."),
      );
    },
    showProblem: (error) => fill(controls, h("p.problem", { role: "alert" }, error.message)),
  };
}

/** The stage's size and each picture's box: in a row at one height, or stacked at one width. */
function layOut(pictures, stacked) {
  let along = 0;
  const boxes = pictures.map(({ width, height }) => {
    const scale = stacked ? CELL / Math.max(width, height) : Math.min(CELL / height, (2 * CELL) / width);
    const [w, h] = [width * scale, height * scale];
    const box = stacked ? [(CELL - w) / 2, along, w, h] : [along, (CELL - h) / 2, w, h];
    along += (stacked ? h : w) + GAP;
    return box;
  });
  return {
    boxes,
    size: stacked ? { width: CELL, height: along - GAP } : { width: along - GAP, height: CELL },
  };
}

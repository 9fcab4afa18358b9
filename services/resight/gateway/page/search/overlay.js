// The query, warped by the match's transform, over the hit.
import { h, shaped } from "../lib/dom.js";
import { painted } from "../lib/pictures.js";

export function overlay(query, hit, { transform, query_outline }) {
  const warped = painted(query);
  warped.classList.add("warped");
  const stage = shaped(h("div.stage", painted(hit), warped), hit);

  // CSS drops what has a negative w, and a homography's sign is arbitrary.
  const [x, y] = query_outline[0];
  const sign = Math.sign(transform[2][0] * x + transform[2][1] * y + transform[2][2]);
  const [[a, b, c], [d, e, f], [g, i, j]] = transform.map((row) => row.map((value) => sign * value));
  const homography = `matrix3d(${[a, d, 0, g, b, e, 0, i, 0, 0, 1, 0, c, f, 0, j]})`;
  const toOriginal = `scale(${query.width / warped.width}, ${query.height / warped.height})`;
  new ResizeObserver(([{ contentRect }]) => {
    warped.style.transform = `scale(${contentRect.width / hit.width}) ${homography} ${toOriginal}`;
  }).observe(stage);

  const blend = h("input", { type: "range", value: 60, ariaLabel: "Opacity of the query" });
  const difference = h("input", { type: "checkbox" });
  const apply = () => {
    blend.disabled = difference.checked;
    warped.style.opacity = difference.checked ? 1 : blend.value / 100;
    warped.style.mixBlendMode = difference.checked ? "difference" : "normal";
  };
  blend.oninput = difference.onchange = apply;
  apply();
  return {
    element: stage,
    controls: [
      h("div.row", h("small", "Hit"), blend, h("small", "Query")),
      h("label.check", difference, "Difference"),
    ],
  };
}

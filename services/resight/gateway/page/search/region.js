// A box on a picture, `[x, y, width, height]` in pixels of the upright original, drawn by pointer or keys.
import { h, place } from "../lib/dom.js";
import { debounced } from "../lib/timing.js";

// A shorter drag, in screen pixels, is a click.
const MIN_DRAG = 8;
// One key press, as a share of the picture's side.
const STEP = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = "Selected part. Arrows move it, Shift and arrows resize it, Escape clears it.";

const clamp = (value, low, high) => Math.round(Math.min(Math.max(value, low), high));

export function regionPicker(stage, size, onChange) {
  const { width, height } = size;
  const outline = h("div.region", {
    hidden: true,
    tabIndex: 0,
    role: "application",
    ariaLabel: KEYS,
    title: KEYS,
  });
  let box = null;
  const report = () => onChange(box);
  const reportSoon = debounced(() => stage.isConnected && report());

  function show(next) {
    box = next;
    outline.hidden = !box;
    if (box) place(outline, box, size);
  }

  function set(next) {
    show(next);
    report();
  }

  function at({ clientX, clientY }) {
    const shown = stage.getBoundingClientRect();
    const x = ((clientX - shown.left) / shown.width) * width;
    const y = ((clientY - shown.top) / shown.height) * height;
    return [clamp(x, 0, width), clamp(y, 0, height)];
  }

  const moved = ([x, y, w, h], dx, dy) => [clamp(x + dx, 0, width - w), clamp(y + dy, 0, height - h), w, h];
  const resized = ([x, y, w, h], dx, dy) => [x, y, clamp(w + dx, 1, width - x), clamp(h + dy, 1, height - y)];
  const between = ([x0, y0], [x1, y1]) => [
    Math.min(x0, x1),
    Math.min(y0, y1),
    Math.abs(x1 - x0),
    Math.abs(y1 - y0),
  ];

  stage.onpointerdown = (down) => {
    if (down.button || !down.isPrimary) return;
    const [before, start, moving] = [box, at(down), down.target === outline];
    stage.setPointerCapture(down.pointerId);
    stage.onpointermove = (move) => {
      if (!move.isPrimary) return;
      const [x, y] = at(move);
      show(moving ? moved(before, x - start[0], y - start[1]) : between(start, [x, y]));
    };
    stage.onlostpointercapture = () => {
      stage.onpointermove = stage.onlostpointercapture = null;
      const drawn =
        box !== before && box[2] && box[3] && Math.min(outline.offsetWidth, outline.offsetHeight) >= MIN_DRAG;
      if (moving ? box !== before : drawn) report();
      else if (before && !moving) set(null);
      else show(before);
    };
  };

  outline.onkeydown = (event) => {
    if (event.key === "Escape") return set(null);
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [dx, dy] = ARROWS[event.key];
    show(
      (event.shiftKey ? resized : moved)(box, dx * Math.ceil(STEP * width), dy * Math.ceil(STEP * height)),
    );
    reportSoon();
  };

  stage.classList.add("selectable");
  stage.append(outline);
  return {
    clear: () => set(null),
    start() {
      set([width >> 2, height >> 2, Math.ceil(width / 2), Math.ceil(height / 2)]);
      outline.focus();
    },
  };
}

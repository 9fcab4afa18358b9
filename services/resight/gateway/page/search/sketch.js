// A drawing pad for mouse, pen and touch. A drawing is a list of marks, each a function that paints itself.
import { h } from "../lib/dom.js";
import { filePicture } from "../lib/pictures.js";
import { button, fileButton } from "../parts/controls.js";
import { toastError } from "../parts/toast.js";

const SIDE = 640;
const LINE_WIDTH = 6;
// How often a stroke that is still being drawn asks for results.
const FOLLOW_MILLISECONDS = 400;

export function sketchPad(onChange) {
  const canvas = h("canvas.pad", { width: SIDE, height: SIDE, role: "img", ariaLabel: "Drawing pad" });
  const context = canvas.getContext("2d");
  Object.assign(context, { lineWidth: LINE_WIDTH, lineCap: "round", lineJoin: "round", fillStyle: "white" });
  // Every state so far, so that clearing can be undone too.
  const states = [[]];
  const marks = () => states.at(-1);
  const undoButton = button("Undo", undo, { symbol: "undo" });
  const clearButton = button("Clear", () => advance([]), { symbol: "trash" });

  function paint() {
    context.fillRect(0, 0, SIDE, SIDE);
    marks().forEach((mark) => mark(context));
    undoButton.disabled = states.length === 1;
    clearButton.disabled = !marks().length;
  }

  function advance(state) {
    states.push(state);
    paint();
    onChange();
  }

  function undo() {
    if (states.length === 1) return;
    states.pop();
    paint();
    onChange();
  }

  function at({ clientX, clientY }) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [((clientX - left) / width) * SIDE, ((clientY - top) / height) * SIDE];
  }

  canvas.onpointerdown = (down) => {
    if (down.button || canvas.onpointermove) return;
    const points = [at(down)];
    let asked = down.timeStamp;
    states.push([...marks(), stroke(points)]);
    paint();
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (move) => {
      if (move.pointerId !== down.pointerId) return; // A resting palm.
      points.push(at(move));
      paint();
      if (move.timeStamp - asked < FOLLOW_MILLISECONDS) return;
      asked = move.timeStamp;
      onChange();
    };
    canvas.onlostpointercapture = ({ pointerId }) => {
      if (pointerId !== down.pointerId) return;
      canvas.onpointermove = null;
      onChange();
    };
  };

  async function open([file]) {
    const { pixels } = await filePicture(file);
    if (pixels) advance([centred(pixels)]);
    else toastError(new Error("This browser cannot show the file. Open a PNG or a JPEG."));
  }

  canvas.tabIndex = -1;
  const onkeydown = (event) => {
    if (event.key !== "z" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    undo();
  };

  paint();
  const openButton = fileButton("Open a drawing", open, { chooser: { accept: "image/*" }, kind: "plain" });
  return {
    element: h(
      "div.stack",
      { onkeydown },
      canvas,
      h("div.row.apart", h("div.row", undoButton, clearButton), openButton),
    ),
    ready: () => marks().length > 0,
    async query() {
      const png = await new Promise((resolve) => canvas.toBlob(resolve));
      return { fields: { image: new File([png], "sketch.png") } };
    },
  };
}

const stroke = (points) => (context) => {
  context.beginPath();
  context.moveTo(...points[0]);
  points.forEach((point) => context.lineTo(...point));
  context.stroke();
};

const centred = (pixels) => (context) => {
  const scale = SIDE / Math.max(pixels.width, pixels.height);
  const [width, height] = [pixels.width * scale, pixels.height * scale];
  context.drawImage(pixels, (SIDE - width) / 2, (SIDE - height) / 2, width, height);
};

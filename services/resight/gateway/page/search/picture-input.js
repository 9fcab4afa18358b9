// The query picture, and the part of it to search by.
import { fill, h, shaped } from "../lib/dom.js";
import { dimensions, shortName } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { filePicture, painted } from "../lib/pictures.js";
import { superseding } from "../lib/timing.js";
import { button, fileButton, iconButton } from "../parts/controls.js";
import { regionPicker } from "./region.js";

// Systems know no type for some formats that the server reads.
const chooser = { accept: "image/*,.heic,.heif,.jxl,.jp2,.psd,.qoi,.pcx,.tga,.ppm" };

export function pictureInput(onChange) {
  const element = h("div.stack");
  const nextChoice = superseding();
  const pick = (label, look) => fileButton(label, ([file]) => open(file), { chooser, ...look });
  let picture, region;

  async function open(file) {
    const choice = nextChoice();
    const opened = await filePicture(file);
    if (!choice.aborted) use(opened);
  }

  function use(chosen) {
    const focused = element.contains(document.activeElement);
    nextChoice();
    picture = chosen;
    region = null;
    show();
    if (focused) element.querySelector("button").focus();
    onChange();
  }

  function show() {
    if (!picture) {
      return fill(
        element,
        h(
          "div.well.dropzone",
          icon("picture"),
          h("p", "Drop or paste a picture"),
          pick("Choose a picture", { kind: "primary" }),
        ),
      );
    }
    const heading = h(
      "div.row.query-name",
      h("span.name", { title: picture.name }, shortName(picture.name)),
      pick("Change", { kind: "plain" }),
      iconButton("close", "Clear the picture", () => use(null)),
    );
    fill(
      element,
      heading,
      picture.pixels
        ? preview()
        : h(
            "div.well.dropzone",
            icon("picture"),
            h("p", "This browser cannot show the file. Resight searches by all of it."),
          ),
    );
  }

  function preview() {
    const stage = shaped(h("div.stage", painted(picture)), picture);
    const hint = h("small");
    const picker = regionPicker(stage, picture, (box) => {
      region = box;
      describe();
      onChange();
    });
    const toggle = button("", () => (region ? picker.clear() : picker.start()));
    function describe() {
      fill(toggle, icon(region ? "close" : "crop"), region ? "Whole picture" : "Select a part");
      fill(
        hint,
        region
          ? `${dimensions({ width: region[2], height: region[3] })} of ${dimensions(picture)}`
          : "Drag a box to search a part",
      );
    }
    describe();
    return [h("div.well", stage), h("div.row.apart", hint, toggle)];
  }

  show();
  return {
    element,
    open,
    use,
    ready: () => Boolean(picture),
    query: () => ({ fields: { ...picture.fields, region: region?.join() }, picture }),
  };
}

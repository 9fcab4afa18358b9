// A picture is `{name, fields, width, height, pixels}`: the form fields that name it to the API, the upright
// original's size, and a reduced canvas. One that the browser cannot decode has only a name and fields.
import { collectionPath, fetchBlob } from "./api.js";
import { app } from "./app.js";
import { h } from "./dom.js";

// Sharp in a dialog on a dense screen, without holding a whole scan in memory.
const LONGEST_SIDE = 1600;
// Past this, the thumbnail is shown instead: the wait would outweigh the sharpness.
const MAX_ORIGINAL_BYTES = 12_000_000;
const NOT_FOR_BROWSERS = /\.(hei[cf]|tiff?|jxl|jp2|psd)$/i;

export async function filePicture(file) {
  return { name: file.name, fields: { image: file }, ...(await decode(file).catch(() => null)) };
}

export async function storedPicture(collection, { id, filename, bytes, width, height }) {
  const read = async (kind) =>
    decode(await fetchBlob(`${collectionPath(collection)}/${kind}`, { query: { id } }));
  const sharp = app.mayWrite && bytes <= MAX_ORIGINAL_BYTES && !NOT_FOR_BROWSERS.test(filename);
  const { pixels } = await (sharp ? read("original").catch(() => read("thumbnail")) : read("thumbnail"));
  return { name: id, fields: { image_id: id }, width, height, pixels };
}

/** A new element that shows the picture. */
export function painted({ name, pixels }) {
  return Object.assign(copy(pixels, 1), { role: "img", ariaLabel: name });
}

async function decode(blob) {
  const bitmap = await createImageBitmap(blob);
  const { width, height } = bitmap;
  const pixels = copy(bitmap, Math.min(1, LONGEST_SIDE / Math.max(width, height)));
  bitmap.close();
  return { width, height, pixels };
}

function copy(source, scale) {
  const [width, height] = [source.width, source.height].map((side) => Math.ceil(side * scale));
  const canvas = h("canvas", { width, height });
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(source, 0, 0, width, height);
  return canvas;
}

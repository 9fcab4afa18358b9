// What the user chose or dropped, as `{file, path}` entries. The path inside a folder becomes the id.

const PICTURE =
  /\.(jpe?g|jfif|png|gif|bmp|p[bgpn]m|webp|avif|hei[cf]|hif|jxl|tiff?|jp2|j2k|psd|ico|qoi|pcx|tga)$/i;

/** A file picked by itself is left for the server to judge. In a folder, videos and the like are not sent. */
export function worthSending({ path }) {
  return !path.includes("/") || (PICTURE.test(path) && !path.includes("/."));
}

export const chosenFiles = (files) =>
  files.map((file) => ({ file, path: file.webkitRelativePath || file.name }));

export async function droppedFiles({ items }) {
  // The items can be read only during the event.
  const dropped = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = dropped.map(([entry, file]) => (entry?.isDirectory ? walk(entry) : chosenFiles([file])));
  return (await Promise.all(found)).flat();
}

async function walk(entry) {
  if (entry.isFile) {
    return [{ file: await new Promise((...settle) => entry.file(...settle)), path: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const children = await new Promise((...settle) => reader.readEntries(...settle));
    if (!children.length) return found.flat();
    found.push(...(await Promise.all(children.map(walk))));
  }
}

// Thumbnails need the bearer header, so they are fetched by script: only near the viewport, a few at a time.
import { collectionPath, fetchBlob } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

// A browser opens six connections to a host. The rest are left for searches and uploads.
const AT_ONCE = 3;

const sources = new WeakMap();
const wanted = new Set();
let fetching = 0;

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) wanted.add(target);
      else wanted.delete(target);
    }
    fetchWanted();
  },
  { rootMargin: "400px" },
);

export function thumbnail(collection, id) {
  const frame = h("span.thumbnail");
  sources.set(frame, () => fetchBlob(`${collectionPath(collection)}/thumbnail`, { query: { id } }));
  observer.observe(frame);
  return frame;
}

function fetchWanted() {
  for (const frame of wanted) {
    if (fetching === AT_ONCE) return;
    wanted.delete(frame);
    observer.unobserve(frame);
    fetching++;
    load(frame).finally(() => {
      fetching--;
      fetchWanted();
    });
  }
}

async function load(frame) {
  try {
    const image = h("img", {
      alt: "",
      draggable: false,
      src: URL.createObjectURL(await sources.get(frame)()),
    });
    image.onload = image.onerror = () => URL.revokeObjectURL(image.src);
    frame.prepend(image);
  } catch (error) {
    frame.title = error.message;
    frame.prepend(icon("alert"));
  }
}

import { collectionPath, run } from "../lib/api.js";
import { app } from "../lib/app.js";
import { count } from "../lib/format.js";
import { confirmed } from "./dialog.js";
import { toast } from "./toast.js";

/** Asks, then removes pictures from the index. Tells whether it did. */
export function removePictures(collection, ids) {
  const pictures = count(ids.length, "picture");
  return confirmed({
    title: `Remove ${pictures} from the index?`,
    text: "Resight deletes its own copy and the metadata, for good. Your files stay where they are.",
    label: "Remove",
    async action() {
      const step = app.limits.max_request_images;
      for (let start = 0; start < ids.length; start += step) {
        await run("DELETE", `${collectionPath(collection)}/images`, {
          form: { id: ids.slice(start, start + step) },
        });
      }
      await app.refresh({ contentsChanged: true });
      toast(`Removed ${pictures} from the index.`);
    },
  });
}

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

/** Takes files dropped or pasted anywhere. `current()` gives `{hint, take(dataTransfer)}`, or nothing. */
export function dropTarget(current) {
  const hint = h("p");
  const veil = h("div.veil", { hidden: true }, icon("picture"), hint);
  const taker = () => !document.querySelector("dialog[open]") && current();

  function onFiles(type, handle) {
    addEventListener(type, (event) => {
      const transfer = event.dataTransfer ?? event.clipboardData;
      if (!transfer?.types.includes("Files")) return;
      event.preventDefault(); // Or the browser leaves the page to show the file.
      handle(taker(), transfer);
    });
  }

  function take(target, transfer) {
    veil.hidden = true;
    if (target) target.take(transfer);
  }

  onFiles("dragover", (target, transfer) => {
    transfer.dropEffect = target ? "copy" : "none";
    hint.textContent = target?.hint ?? "";
    veil.hidden = !target;
  });
  onFiles("drop", take);
  onFiles("paste", take);
  addEventListener("dragleave", () => (veil.hidden = true));
  return veil;
}

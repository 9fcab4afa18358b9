import { h } from "../lib/dom.js";

function show(message, role, seconds) {
  document.querySelector(".toast")?.remove();
  // A popover lies above an open dialog.
  const element = h("div.toast", { popover: "manual", role }, message);
  document.body.append(element);
  element.showPopover();
  setTimeout(() => element.remove(), 1000 * seconds);
}

export const toast = (message) => show(message, "status", 4);

/** A call that a newer one superseded is no failure. */
export const toastError = (error) => error.name === "AbortError" || show(error.message, "alert", 10);

// What a view shows in place of its content.
import { app } from "../lib/app.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { button } from "./controls.js";

export function notice(symbol, title, text, ...actions) {
  return h("div.notice", icon(symbol), h("h2", title), h("p", text), h("div.row", actions));
}

export const loading = (text) => h("div.notice.loading", { role: "status" }, h("span.spinner"), h("p", text));

export function failure(error, retry) {
  const element = notice("alert", "That did not work", error.message, retry && button("Try again", retry));
  element.classList.add("failed");
  return Object.assign(element, { role: "alert" });
}

export function emptyCollection() {
  const add =
    app.mayWrite && button("Add pictures", () => app.go("library"), { symbol: "plus", kind: "primary" });
  return notice(
    "library",
    "This collection is empty",
    "Pictures can be searched as soon as they are added.",
    add,
  );
}

import { h } from "../lib/dom.js";
import { button, form, iconButton } from "./controls.js";

/** Opens a modal dialog, `narrow` or `wide`. Escape, its button or a press outside closes it. */
export function openDialog(title, size, ...content) {
  const dialog = h(
    `dialog.${size}`,
    { ariaLabel: title, onclose: () => dialog.remove() },
    h(
      "header",
      h("h2", title),
      iconButton("close", "Close", () => dialog.close()),
    ),
    h("div.content", content),
  );
  dialog.onpointerdown = ({ target }) => target === dialog && dialog.close();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Asks before an action that cannot be undone, runs it, and tells whether it was done. */
export function confirmed({ title, text, label, action }) {
  const submit = async () => {
    await action();
    dialog.close("done");
  };
  const beside = Object.assign(
    button("Cancel", () => dialog.close()),
    { autofocus: true },
  );
  const dialog = openDialog(title, "narrow", form({ submit, label, kind: "danger", beside }, h("p", text)));
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "done")),
  );
}

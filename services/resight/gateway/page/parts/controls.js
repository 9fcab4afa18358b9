import { h } from "../lib/dom.js";
import { parseFilter } from "../lib/filter.js";
import { icon } from "../lib/icons.js";
import { toastError } from "./toast.js";

/** A button that ignores clicks while its action runs, and reports the action's failure. */
export function button(label, action, { symbol, kind } = {}) {
  const element = h(kind ? `button.${kind}` : "button", { type: "button" }, symbol && icon(symbol), label);
  element.onclick = () => whileBusy(element, action).catch(toastError);
  return element;
}

export function iconButton(symbol, label, action) {
  return Object.assign(button("", action, { symbol, kind: "plain" }), { ariaLabel: label, title: label });
}

/** A button that opens the file chooser. `chooser` holds the input's properties. */
export function fileButton(label, onFiles, { chooser, ...look } = {}) {
  const input = h("input", { type: "file", ...chooser });
  input.onchange = () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) onFiles(files);
  };
  return button(label, () => input.click(), look);
}

/** A form with one button, which shows the failure of `submit` in place. */
export function form({ submit, label, kind = "primary", problem = "", beside }, ...children) {
  const alert = h("p.problem", { role: "alert" }, problem);
  const send = h(`button.${kind}`, label);
  const onsubmit = (event) => {
    event.preventDefault();
    alert.textContent = "";
    whileBusy(send, submit).catch((error) => (alert.textContent = error.message));
  };
  return h("form.stack", { onsubmit }, children, alert, h("div.row.end", beside, send));
}

export function field(label, control, hint) {
  return h("div.field", h("label", h("span", label), control), hint && h("small", hint));
}

export const options = (labels) =>
  Object.entries(labels).map(([value, label]) => h("option", { value }, label));

export const select = (labels) => h("select", options(labels));

let groups = 0;

/** Radio buttons in a row; the first is chosen. */
export function segments(label, labels, onChange) {
  const name = `segments-${groups++}`;
  const radios = Object.keys(labels).map((value, i) =>
    h("input", { type: "radio", name, value, checked: !i }),
  );
  const element = h(
    "div.segments",
    { role: "radiogroup", ariaLabel: label, onchange: () => onChange() },
    radios.map((radio) => h("label", radio, labels[radio.value])),
  );
  const radio = (value) => radios.find((each) => each.value === value);
  return {
    element,
    value: () => radios.find(({ checked }) => checked).value,
    choose: (value) => (radio(value).checked = true),
  };
}

/** A metadata filter, applied on Enter, on leaving the box, and on emptying it. */
export function filterBox(onChange) {
  const input = h("input", { type: "search", placeholder: "shop = north, year >= 1990", spellcheck: false });
  let applied = "";
  input.onchange = () => {
    if (input.value === applied) return;
    applied = input.value;
    onChange();
  };
  input.oninput = () => input.value || input.onchange();
  return { element: field("Metadata filter", input), value: () => parseFilter(applied) };
}

// `disabled` would drop the keyboard's focus.
async function whileBusy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}

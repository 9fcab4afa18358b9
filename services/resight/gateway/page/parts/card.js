import { h } from "../lib/dom.js";
import { shortName } from "../lib/format.js";

/** A picture in a grid. `frame` holds its thumbnail; `corner` lies over it, outside the button. */
export function card({ id, frame, open, badge, lines, corner }) {
  return h(
    "li.card",
    h(
      "button.open",
      { type: "button", title: id, onclick: open },
      frame,
      h("span.caption", h("span.name", shortName(id)), badge),
      lines.map((line) => h("small", line)),
    ),
    corner,
  );
}

/** A list of cards in which the arrow keys move the focus. */
export function grid(label) {
  const list = h("ul.grid", { ariaLabel: label });
  list.onkeydown = (event) => {
    const columns = getComputedStyle(list).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    const cards = [...list.children];
    cards[cards.indexOf(event.target.closest(".card")) + step]?.querySelector(".open").focus();
  };
  return list;
}

/** Adds a further page, and moves the keyboard's focus to its start. */
export function extend(list, cards) {
  list.append(...cards);
  cards[0]?.querySelector(".open").focus({ preventScroll: true });
}

// The header, and the view that the address names. Views keep their state until the collection changes.
import { collectionPicker } from "./collections.js";
import { duplicatesView } from "./duplicates/view.js";
import { app } from "./lib/app.js";
import { h } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { signOut } from "./lib/session.js";
import { superseding } from "./lib/timing.js";
import { libraryView } from "./library/view.js";
import { iconButton } from "./parts/controls.js";
import { dropTarget } from "./parts/drop.js";
import { searchView } from "./search/view.js";
import { statusView } from "./status/view.js";

// `make(collection)` returns `{element, enter(signal, request), changed?(), drop?}`. Leaving aborts the signal.
const VIEWS = [
  { name: "search", title: "Search", make: searchView },
  { name: "library", title: "Library", make: libraryView },
  { name: "duplicates", title: "Duplicates", make: duplicatesView, writes: true },
  { name: "status", title: "Status", make: statusView },
];

export function shell() {
  const offered = VIEWS.filter(({ writes }) => !writes || app.mayWrite);
  const links = offered.map(({ name, title }) => h("a", { href: `#/${name}` }, icon(name), title));
  const main = h("main", { tabIndex: -1 });
  const made = new Map();
  const nextVisit = superseding();
  let view;

  function show(request) {
    const route = offered.find(({ name }) => location.hash === `#/${name}`) ?? offered[0];
    if (!made.has(route)) made.set(route, route.make(app.collection.name));
    view = made.get(route);
    document.title = `${route.title} · Resight`;
    links.forEach((link, i) => (link.ariaCurrent = offered[i] === route ? "page" : null));
    main.replaceChildren(view.element);
    scrollTo(0, 0);
    view.enter(nextVisit(), request);
  }

  addEventListener("hashchange", () => show());
  app.on("go", ({ name, request }) => {
    if (location.hash !== `#/${name}`) history.pushState(null, "", `#/${name}`);
    show(request);
  });
  app.on("chosen", () => {
    made.clear();
    show();
  });
  app.on("changed", () => made.forEach((each) => each.changed?.()));
  show();

  const header = h(
    "header.bar",
    h("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
    h(
      "span.brand",
      h("img", { src: "/page/logo.svg", alt: "", width: 26, height: 26 }),
      h("span", "Resight"),
    ),
    h("nav", { ariaLabel: "Views" }, links),
    !app.mayWrite && h("span.badge", "Read-only"),
    collectionPicker(),
    iconButton("leave", "Sign out", signOut),
  );
  return [header, main, dropTarget(() => view.drop)];
}

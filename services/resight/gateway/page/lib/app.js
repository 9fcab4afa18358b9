// What all views share. Events: `chosen` (another collection), `changed` (its contents), `go` (to a view).
import { call } from "./api.js";

const CHOICE = "resight.collection";
// Stands in until the first add makes a collection.
const UNMADE = { name: "default", images: 0, pending: 0, settings: {} };

const events = new EventTarget();
const emit = (type, detail) => events.dispatchEvent(new CustomEvent(type, { detail }));

export const app = {
  mayWrite: false,
  limits: null,
  collections: [],
  collection: UNMADE,

  on: (type, handler) => events.addEventListener(type, ({ detail }) => handler(detail)),

  go: (name, request) => emit("go", { name, request }),

  async load() {
    const status = await call("GET", "/v1/status");
    app.mayWrite = !status.read_only;
    app.limits = status.limits;
    await readCollections(localStorage.getItem(CHOICE));
  },

  /** Reads the collections again. Views hear of it if `contentsChanged`, or if the list differs. */
  async refresh({ contentsChanged = false } = {}) {
    const before = JSON.stringify(app.collections);
    const { name } = app.collection;
    await readCollections();
    if (app.collection.name !== name) emit("chosen");
    else if (contentsChanged || JSON.stringify(app.collections) !== before) emit("changed");
  },

  choose(name) {
    localStorage.setItem(CHOICE, name);
    app.collection = named(name);
    emit("chosen");
  },
};

async function readCollections(wanted) {
  app.collections = (await call("GET", "/v1/collections")).collections;
  app.collection = named(wanted ?? app.collection.name);
}

const named = (name) => app.collections.find((each) => each.name === name) ?? app.collections[0] ?? UNMADE;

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
    app.collections = await readCollections();
    app.collection = named(localStorage.getItem(CHOICE));
  },

  /** Reads the collections again. Views hear of it if `contentsChanged`, or if the list differs. */
  async refresh({ contentsChanged = false } = {}) {
    const collections = await readCollections();
    const differs = JSON.stringify(collections) !== JSON.stringify(app.collections);
    const { name } = app.collection;
    app.collections = collections;
    app.collection = named(name);
    if (app.collection.name !== name) emit("chosen");
    else if (contentsChanged || differs) emit("changed");
  },

  choose(name) {
    localStorage.setItem(CHOICE, name);
    app.collection = named(name);
    emit("chosen");
  },
};

const readCollections = async () => (await call("GET", "/v1/collections")).collections;

const named = (name) => app.collections.find((each) => each.name === name) ?? app.collections[0] ?? UNMADE;

// Looking for duplicates, and paging through the last result.
import { change } from "../lib/address.js";
import { call, cancel, collectionPath, isActive } from "../lib/api.js";
import { useData } from "../lib/data.js";
import { count, date, number, percent } from "../lib/format.js";
import { html } from "../lib/html.js";
import { contact, refresh, whyWaiting } from "../lib/server.js";
import { useStore } from "../lib/store.js";
import { Button, Segments } from "../parts/controls.js";
import { EmptyCollection, Notice, Pending } from "../parts/notice.js";
import { Group } from "./group.js";
import { Pair } from "./pair.js";
import { removeAll } from "./removal.js";

const PAGE = 20;

export function DuplicatesView({ collection: { name, images, revision }, params }) {
  const path = `${collectionPath(name)}/duplicates`;
  const near = params.list === "near";
  const offset = Math.max(0, Math.floor(Number(params.offset)) || 0);

  const readJobs = (signal) => call("GET", "/v1/jobs", { query: { collection: name, limit: 200 }, signal });
  const jobs = useData(images ? ["duplicates jobs", name] : null, readJobs, { version: useStore(contact) });
  const run = jobs.data?.jobs.find(({ kind }) => kind === "duplicates");
  const running = Boolean(run) && isActive(run);

  const version = `${revision} ${run?.id} ${running}`;
  const read = (from, start) => (signal) =>
    call("GET", from, { query: { limit: PAGE, offset: start }, signal });
  const start = near ? 0 : offset;
  const groups = useData(images ? ["duplicates", name, start] : null, read(path, start), { version });
  const pairs = useData(images && near ? ["near", name, offset] : null, read(`${path}/near`, offset), {
    version,
  });
  const result = groups.data;

  function body() {
    if (!images) return html`<${EmptyCollection} />`;
    if (groups.error?.status === 404) {
      const text =
        "A file counts as an extra only if it adds nothing to another: no detail, no date or place, no clip.";
      return html`<${Notice} symbol="duplicates" title="Not examined yet" text=${text} />`;
    }
    if (!result) return html`<${Pending} of=${groups} />`;
    const lists = [
      ["extras", `Copies (${number(result.total)})`],
      ["near", `Close, but different (${number(result.near)})`],
    ];
    const choose = (list) => change({ list: list === "near" ? list : null, offset: null });
    return html`
      ${result.outdated && !running && html`<${Outdated} found=${result.found} />`}
      <div class="row apart">
        <${Segments} label="List" options=${lists} value=${near ? "near" : "extras"} onChange=${choose} />
        ${
          !near &&
          result.total > 1 &&
          html`<${Button} symbol="trash" kind="wary" onClick=${() => removeAll(name)}>Remove the extras of all groups<//>`
        }
      </div>
      ${near ? nearList() : groupList()}`;
  }

  function groupList() {
    if (!result.total) {
      const title = result.outdated ? "No duplicates are left from that search" : "No duplicates";
      return html`<${Notice} symbol="check" title=${title} />`;
    }
    return html`
      ${result.groups.map((group) => html`<${Group} key=${group.keep.id} collection=${name} group=${group} />`)}
      <${Pages} offset=${offset} total=${result.total} noun="group" />`;
  }

  function nearList() {
    if (!pairs.data) return html`<${Pending} of=${pairs} />`;
    if (!pairs.data.total) return html`<${Notice} symbol="check" title="No close pairs" />`;
    const pair = (each) =>
      html`<${Pair} key=${[each.one.id, each.other.id]} collection=${name} pair=${each} />`;
    return html`
      <div class="pairs">${pairs.data.pairs.map(pair)}</div>
      <${Pages} offset=${offset} total=${pairs.data.total} noun="pair" />`;
  }

  return html`
    <div class="view duplicates">
      <div class="heading">
        <div>
          <h1>Duplicates</h1>
          ${result?.found && html`<p class="quiet">Examined on ${date(result.found)}</p>`}
        </div>
        <${Button} symbol="duplicates" kind="primary" disabled=${running || !images} onClick=${() => call("POST", path).then(refresh)}>
          Find duplicates
        <//>
      </div>
      ${run && html`<${Run} run=${run} />`}
      ${body()}
    </div>`;
}

function Run({ run }) {
  if (run.state === "failed") return html`<p class="problem" role="alert">${run.error.message}</p>`;
  if (run.state === "cancelled")
    return html`<p class="quiet" role="status">The last search was cancelled.</p>`;
  if (!isActive(run)) return null;
  return html`
    <div class="panel stack">
      <div class="row apart">
        <strong>${whyWaiting(run) ?? `Comparing files: ${percent(run.progress)}`}</strong>
        <${Button} onClick=${() => cancel(run).then(refresh)}>Cancel<//>
      </div>
      <progress aria-label="Comparing files" value=${run.progress} />
    </div>`;
}

const Outdated = ({ found }) => html`
  <p class="panel outdated" role="status">
    ${
      found
        ? "The collection has changed since. Find duplicates again: only what is new is compared."
        : "An earlier release found these by a looser rule, so only identical files count as copies. Find duplicates again."
    }
  </p>`;

function Pages({ offset, total, noun }) {
  if (!offset && total <= PAGE) return null;
  // Removals may have left the address past the end.
  const previous = Math.max(0, Math.min(offset - PAGE, Math.floor((total - 1) / PAGE) * PAGE));
  const shown = `${number(offset + 1)} to ${number(Math.min(offset + PAGE, total))} of `;
  return html`
    <div class="row apart">
      <${Button} disabled=${!offset} onClick=${() => change({ offset: previous || null })}>Previous<//>
      <span class="quiet">${offset < total && shown}${count(total, noun)}</span>
      <${Button} disabled=${offset + PAGE >= total} onClick=${() => change({ offset: offset + PAGE })}>Next<//>
    </div>`;
}

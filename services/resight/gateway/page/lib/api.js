// Calls to the HTTP API. A refusal or a failed job becomes an error that carries the server's message.
import { parseExactly } from "./json.js";
import { multipart } from "./multipart.js";
import { token } from "./token.js";

let signedOut = () => {};

export const onSignedOut = (handler) => (signedOut = handler);

export const collectionPath = (name) => `/v1/collections/${name}`;

/** `{a: [1, 2], b: null}` as `[["a", 1], ["a", 2]]`. */
const pairs = (fields) =>
  Object.entries(fields).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]));

async function send(method, path, { query = {}, json, form, signal, bearer = token.get() } = {}) {
  const [body, type] = form ? multipart(pairs(form)) : json ? [JSON.stringify(json), "application/json"] : [];
  const headers = { Authorization: `Bearer ${bearer}`, ...(type && { "Content-Type": type }) };
  const search = new URLSearchParams(pairs(query)).toString();
  const response = await fetch(search ? `${path}?${search}` : path, { method, headers, body, signal }).catch(
    () => {
      signal?.throwIfAborted();
      throw new Error("Resight does not answer. Check that it is running, then try again.");
    },
  );
  if (response.ok) return response;
  if (response.status === 401) signedOut();
  const reply = await response.json().catch(() => null);
  throw Object.assign(
    new Error(reply?.error?.message ?? `The server answered with status ${response.status}.`),
    {
      status: response.status,
      retryAfter: Number(response.headers.get("Retry-After")),
    },
  );
}

export async function call(method, path, options) {
  const response = await send(method, path, options);
  return response.status === 204 ? null : parseExactly(await response.text());
}

export const fetchBlob = async (path, options) => (await send("GET", path, options)).blob();

/** A download, under the name that the server gives it. Typed as plain bytes, it can never open as a page. */
export async function fetchFile(path, options) {
  const response = await send("GET", path, options);
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("UTF-8''")[1]);
  return new File([await response.blob()], name, { type: "application/octet-stream" });
}

/** Follows a job to its end and returns it. `onProgress` gets the job every `wait` seconds until then. */
export async function follow(job, { signal, onProgress, wait = 30 } = {}) {
  while (job.state === "queued" || job.state === "running") {
    onProgress?.(job);
    job = await call("GET", `/v1/jobs/${job.id}`, { query: { wait }, signal });
  }
  if (job.state === "failed") throw new Error(job.error.message);
  return job;
}

/** Starts a job and returns its result. */
export async function run(method, path, { query, wait = 30, ...options }) {
  const started = await call(method, path, { ...options, query: { ...query, wait } });
  const job = await follow(started, { ...options, wait });
  if (job.state === "cancelled") throw new Error("The job was cancelled.");
  return job.result;
}

export const cancel = (job) => call("POST", `/v1/jobs/${job.id}/cancel`);

// Signing in and out.
import { call } from "./api.js";
import { token } from "./token.js";

/** The token of a sign-in link, which leaves the address bar and the history at once. */
export function takeLinkToken() {
  const link = new URLSearchParams(location.hash.slice(1)).get("token");
  if (link !== null) history.replaceState(null, "", location.pathname);
  return link;
}

export async function redeem(link) {
  token.keep((await call("POST", "/v1/sessions", { bearer: link })).token);
}

/** An API key is traded for a session, so that the browser keeps only something that expires. */
export async function signIn(key) {
  const { read_only } = await call("GET", "/v1/status", { bearer: key });
  if (read_only) token.keep(key);
  else await redeem((await call("POST", "/v1/sign-in-tokens", { bearer: key })).token);
}

export function signOut() {
  token.forget();
  location.reload();
}

// Signs in, then shows the shell.
import { onSignedOut } from "./lib/api.js";
import { app } from "./lib/app.js";
import { redeem, signOut, takeLinkToken } from "./lib/session.js";
import { token } from "./lib/token.js";
import { failure, loading } from "./parts/states.js";
import { shell } from "./shell.js";
import { signInForm } from "./sign-in.js";

const root = document.getElementById("app");

async function start() {
  const link = takeLinkToken();
  root.replaceChildren(loading("Connecting…"));
  try {
    // A used link does not matter to a browser that is signed in already.
    if (link) await redeem(link).catch((error) => token.get() ?? Promise.reject(error));
    if (!token.get()) return root.replaceChildren(signInForm(start));
    await app.load();
    onSignedOut(signOut);
    root.replaceChildren(...shell());
  } catch (error) {
    if (error.status === 401) token.forget();
    root.replaceChildren(error.status === 401 ? signInForm(start, error.message) : failure(error, start));
  }
}

// A sign-in link pasted over an open page changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());
start();

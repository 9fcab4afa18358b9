import { h } from "./lib/dom.js";
import { signIn } from "./lib/session.js";
import { field, form } from "./parts/controls.js";

export function signInForm(onSignedIn, problem = "") {
  const key = h("input", { type: "password", required: true, autofocus: true, pattern: "[ -~]+" });
  const submit = async () => {
    await signIn(key.value.trim());
    await onSignedIn();
  };
  return h(
    "main.sign-in",
    h(
      "section.panel.stack",
      h("img", { src: "/page/logo.svg", alt: "", width: 44, height: 44 }),
      h("h1", "Sign in to Resight"),
      h("p.quiet", "Run ", h("code", "resight open"), ", or enter a key."),
      form({ submit, label: "Sign in", problem }, field("API key or read-only key", key)),
    ),
  );
}

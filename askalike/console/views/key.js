// Asks for the service's key.

import { key } from "../api.js";
import { h } from "../dom.js";
import { field, heading } from "../parts.js";
import { failure } from "../states.js";

export function keyPrompt(tryAgain) {
  const wasRefused = key.get() !== null;
  key.forget();
  const box = h("input", {
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*",
    title: "A key is ASCII letters, digits and punctuation, without spaces.",
  });
  function onsubmit(event) {
    event.preventDefault();
    key.set(box.value.trim());
    tryAgain();
  }
  return h(
    "form.card.lone.stack",
    { onsubmit },
    heading("Sign in", "This service needs a key. Whoever runs it can give you one."),
    wasRefused && failure(new Error("That key was not accepted.")),
    field("Key", box, "It is kept until you close this tab."),
    h("button.primary", "Continue"),
  );
}

// Names a collection. Its first entry is what makes it.

import { Api } from "../api.js";
import { fill, h, textBox } from "../dom.js";
import { field, heading } from "../parts.js";
import { failure } from "../states.js";

export function newCollection(page) {
  const box = textBox("input", { required: true, autofocus: true, autocapitalize: "none" });
  const problem = h("div");
  async function onsubmit(event) {
    event.preventDefault();
    const collection = box.value.trim();
    try {
      await Api.of(collection).get("jobs", { limit: 1 }); // The service judges the name.
      page.go({ collection, view: "entries" });
    } catch (error) {
      fill(problem, failure(error));
    }
  }
  return h(
    "form.card.lone.stack",
    { onsubmit },
    heading("New collection", "One FAQ or one forum, searched apart from all others."),
    problem,
    field("Name", box, "Such as help, or shop-zh."),
    h("button.primary", "Continue"),
  );
}

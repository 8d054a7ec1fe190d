// A collection that has no entries yet.

import { empty } from "../states.js";

export function welcome(page) {
  const title = `Nothing in “${page.collection}” yet`;
  if (!page.mayWrite) return empty(title, "Its first entries need a key that may write.");
  return empty(
    title,
    "Start from a spreadsheet or an export of your FAQ, or write the first entry here.",
    page.link("a.button.primary", { view: "upload" }, "Upload a file"),
    page.link("a.button", { view: "new" }, "New entry"),
  );
}

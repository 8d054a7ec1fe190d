// Browse the entries, or find one.

import { h, textBox } from "../dom.js";
import { count } from "../format.js";
import { entryRow, heading } from "../parts.js";
import { asYouType, empty, pagedList } from "../states.js";
import { welcome } from "./welcome.js";

const FOUND = 20;

export function entries(page) {
  const box = textBox("input", { type: "search", ariaLabel: "Find", placeholder: "Find an entry" });
  const list = h("div.stack");
  asYouType(box, list, (query, signal) => (query ? found(page, query, signal) : all(page)));
  const actions = page.mayWrite && [
    page.link("a.button", { view: "upload" }, "Upload a file"),
    page.link("a.button.primary", { view: "new" }, "New entry"),
  ];
  return [heading("Entries", "Each question, its phrasings and its answer.", actions), box, list];
}

async function all(page) {
  async function read(after) {
    const { entries: items, next } = await page.api.get("entries", { after });
    return { items, next };
  }
  function row({ questions, ...entry }) {
    const phrasings = questions.length > 1 && count(questions.length, "phrasing");
    return entryRow(page, { ...entry, question: questions[0] }, h("span.muted.small", phrasings));
  }
  const first = await read();
  return first.items.length ? pagedList("ul.card.list", first, read, row) : welcome(page);
}

async function found(page, query, signal) {
  const { hits } = await page.api.post("search", { query, top: FOUND, record: false }, { signal });
  if (!hits.length) return empty("Nothing found", "Try other words.");
  return h("ul.card.list", hits.map((hit) => entryRow(page, hit)));
}

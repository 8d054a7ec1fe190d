// The groups of duplicates, the largest first.

import { h, text } from "../dom.js";
import { count } from "../format.js";
import { empty, pagedList } from "../states.js";
import { duplicatesView } from "./duplicates.js";

const GROUPS_A_PAGE = 20;
const SHOWN_AT_FIRST = 5;

export function groups(page) {
  const read = (offset) => page.api.get("duplicates", { offset, limit: GROUPS_A_PAGE });
  return duplicatesView(page, read, (found) =>
    found.items.length
      ? [
          h("p.muted.small", `${count(found.total, "group")}. Rulings count from the next run.`),
          pagedList("ul.groups", found, read, (group) => card(page, group)),
        ]
      : empty("No groups", "The last run found no entries that clearly ask the same thing."),
  );
}

function card(page, { ids, questions }) {
  const members = ids.map((id, place) =>
    h("li", page.link("a", { view: "entry", id }, text("span", questions[place]))),
  );
  const others = members.splice(SHOWN_AT_FIRST);
  return h(
    "li.card.group",
    h("span.muted.small", count(ids.length, "entry", "entries")),
    h("ul", members),
    others.length && h("details", h("summary", `${others.length} more`), h("ul", others)),
  );
}

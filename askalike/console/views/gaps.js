// What people keep asking that no entry answers, the commonest first.

import { h, text } from "../dom.js";
import { number, percent } from "../format.js";
import { lastRun } from "../jobs.js";
import { bar, heading } from "../parts.js";
import { action, empty, pagedList } from "../states.js";

const GAPS_A_PAGE = 20;
const SHOWN_EXAMPLES = 3;
const FILE = "/file"; // No collection can have this name.

export function gaps(page) {
  const file = h("input", { type: "file", ariaLabel: "File of queries", hidden: true });
  const forums = page.collections.filter((name) => name !== page.collection);
  const source = h(
    "select",
    { ariaLabel: "Where to look", onchange: () => (file.hidden = source.value !== FILE) },
    new Option("In recorded queries", ""),
    new Option("In a file of queries", FILE),
    forums.map((name) => new Option(`In the collection “${name}”`, name)),
  );

  async function start() {
    if (source.value !== FILE) return page.api.post("gaps", { forum: source.value || null });
    const [chosen] = file.files;
    if (!chosen) throw new Error("Choose a file: one query to a line, or a table of them.");
    return page.api.post("gaps/file", chosen, { query: { filename: chosen.name } });
  }

  const read = (offset) => page.api.get("gaps", { offset, limit: GAPS_A_PAGE });
  const { age, button, content } = lastRun(page, {
    kind: "gaps",
    label: "Find gaps",
    start,
    read,
    show: (found) => (found.items.length ? ranking(page, found, read) : nothing(found)),
  });
  return [
    heading("Gaps", "What people keep asking that no entry answers.", age),
    h("div.row.sources", source, file, button),
    content,
  ];
}

const nothing = ({ made }) =>
  made
    ? empty("No gaps", "Nothing that was asked more than once is left without an answer.")
    : empty("No run yet", "Give it a search log or a forum, and see which entries are missing.");

function ranking(page, first, read) {
  let dismissed = 0; // Since the last page was read: the gaps behind them have moved up.
  async function readOn(next) {
    const more = await read(next - dismissed);
    dismissed = 0;
    return more;
  }

  function card({ gap, count, question, examples, nearest }) {
    const draft = { gap, phrasings: examples };
    const toNearest = nearest && { view: "entry", id: nearest.id, draft };
    const others = examples.filter((it) => it !== question);
    const unshown = others.splice(SHOWN_EXAMPLES).length;
    if (unshown) others.push(`and ${unshown} more`);
    async function dismiss() {
      if (!confirm(`Dismiss “${question}”, and forget its queries?`)) return;
      await page.api.send("DELETE", `gaps/${gap}`);
      dismissed += 1;
      (item.nextSibling ?? item.previousSibling)?.querySelector("a").focus();
      if (item.matches(":only-child")) page.go({ view: "gaps" });
      item.remove();
    }
    const item = h(
      "li.card.gap",
      h("div.times", h("b", number(count)), h("small.muted", "times"), bar(count / most)),
      h(
        "div",
        text("h2.question", question),
        h("ul.muted", others.map((it) => text("li", it))),
        nearest &&
          text("p.muted.small", `Nearest: ${nearest.question} (${percent(nearest.score)})`),
        h(
          "div.row",
          page.link("a.button.slim.inviting", { view: "new", draft }, "Write the entry"),
          nearest && page.link("a.button.slim.quiet", toNearest, "Add to nearest"),
          action("button.slim.quiet", "Dismiss", dismiss),
        ),
      ),
    );
    return item;
  }

  const most = first.items[0].count;
  return pagedList("ol.stack", first, readOn, card);
}

// What the review queue and the list of groups share: the heading, the tabs and the run.

import { h } from "../dom.js";
import { lastRun } from "../jobs.js";
import { heading } from "../parts.js";
import { empty } from "../states.js";

const TABS = { duplicates: "To review", groups: "Groups" };

export function duplicatesView(page, read, show) {
  const { age, button, content } = lastRun(page, {
    kind: "duplicates",
    label: "Find duplicates",
    start: () => page.api.post("duplicates", {}),
    read,
    show: (found) =>
      found.made
        ? show(found)
        : empty("No run yet", "A run groups the clear duplicates, and queues the doubtful ones."),
  });
  const tabs = Object.entries(TABS).map(([view, label]) =>
    Object.assign(page.link("a", { view }, label), { ariaCurrent: String(view === page.view) }),
  );
  return [
    heading("Duplicates", "Entries that ask the same thing.", age, button),
    h("nav.tabs", { ariaLabel: "Duplicates" }, tabs),
    content,
  ];
}

// Small pieces that several views are made of.

import { h, text, withShare } from "./dom.js";
import { percent } from "./format.js";

export const heading = (title, purpose, ...actions) =>
  h(
    "header.heading",
    h("div", text("h1", title), purpose && text("p.muted", purpose)),
    actions.some(Boolean) && h("div.row", actions),
  );

export const field = (label, control, hint) =>
  h("div.field", h("label", h("span", label), control), hint && h("small.muted", hint));

export const bar = (share) => withShare(h("span.bar"), share);

export const probability = (score, meaning) =>
  h("span.probability", { title: meaning }, h("b", percent(score)), bar(score));

export const chips = (words, kind = "plain") => words.map((it) => text(`span.chip.${kind}`, it));

/** A row of a list that opens an entry. `aside` stands at its end. */
export const entryRow = (page, { id, question, answer, body }, aside) =>
  h(
    "li",
    page.link(
      "a.entry",
      { view: "entry", id },
      h("div", text("p.question", question), text("p.muted.one-line", answer || body)),
      aside,
    ),
  );

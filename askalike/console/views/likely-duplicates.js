// Beside the editor: the entries that may already ask what is being typed.

import { h, text } from "../dom.js";
import { chips, probability } from "../parts.js";
import { asYouType } from "../states.js";

const SHOWN = 3;
const WORTH_SHOWING = 0.3;

/** `questions` gives the phrasings as they stand, to be carried over to another entry. */
export function likelyDuplicates(page, box, questions) {
  const list = h("div.stack");
  let judged = { question: "", duplicate: false };

  const update = asYouType(box, list, async (question, signal) => {
    if (!question) return h("p.muted.small", "They appear here as you type the question.");
    const options = { question, top: SHOWN, exclude: page.id };
    if (page.exists) judged = await page.api.post("asked", options, { signal });
    const hits = judged.hits?.filter((it) => it.score >= WORTH_SHOWING) ?? [];
    if (!hits.length) return h("p.muted.small", "No other entry asks this.");
    return h("ul.stack", hits.map(card));
  });

  function card({ id, question, phrasing, score, duplicate, reasons }) {
    const addThere = () =>
      page.go({ view: "entry", id, draft: { ...page.draft, phrasings: questions() } });
    return h(
      duplicate ? "li.card.likeness.wary" : "li.card.likeness",
      h(
        "div.spread",
        page.link("a.question", { view: "entry", id }, text("span", question)),
        probability(score, "The probability that the two ask the same thing"),
      ),
      phrasing !== question && text("p.muted.small", `Also as: ${phrasing}`),
      h("div.chips", chips(reasons, "different")),
      !page.id && h("button.slim", { type: "button", onclick: addThere }, "Add as its phrasing"),
    );
  }

  return {
    panel: h("aside.stack", h("h2.label", "Likely duplicates"), list),
    /** Whether the question has a duplicate that the writer had no chance to see. */
    async haveNews() {
      if (judged.question === box.value.trim()) return false;
      await update();
      return judged.duplicate;
    },
  };
}

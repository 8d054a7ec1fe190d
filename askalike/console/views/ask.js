// Try a question: the verdict, the hits, why they matched, and feedback.

import { fill, h, text, textBox } from "../dom.js";
import { markWords } from "../marks.js";
import { chips, heading, probability } from "../parts.js";
import { action, asYouType, empty } from "../states.js";

const VERDICTS = {
  answer: ["This is the answer", "Sure enough to answer with the first entry."],
  suggest: ["Maybe one of these", "Worth suggesting, but not sure enough to answer with."],
  none: ["No answer", "Nothing here seems to answer it. These are the nearest entries."],
};

export function ask(page) {
  const box = textBox("input.large", {
    type: "search",
    ariaLabel: "Question",
    placeholder: "Ask as a customer would",
    value: page.draft?.query ?? "",
    autofocus: true,
  });
  const results = h("div.stack");
  asYouType(box, results, async (query, signal) => {
    if (!page.signal.aborted) history.replaceState({ query }, ""); // For the Back button.
    if (!query) return empty("Type a question", "In English or Chinese. Results come as you type.");
    const options = { query, explain: true, record: false };
    return resultsOf(page, await page.api.post("search", options, { signal }));
  });
  return [heading("Ask", "What your FAQ answers, how surely, and why."), box, results];
}

function resultsOf(page, { query, verdict, hits }) {
  const [title, meaning] = VERDICTS[verdict];
  const write = { view: "new", draft: { phrasings: [query] } };
  return [
    h(
      `div.verdict.${verdict}`,
      h("p", { role: "status" }, h("b", title), hits.length && h("span", meaning)),
      page.mayWrite && verdict !== "answer" && page.link("a", write, "Write an entry for it"),
    ),
    h(`ol.hits.stack.${verdict}`, hits.map((hit) => hitCard(page, query, hit))),
  ];
}

function hitCard(page, query, { id, question, phrasing, answer, body, score, explanation }) {
  const { aligned, contrasts } = explanation;
  const marked = markWords(phrasing, aligned.map(([, theirs]) => theirs));
  const pairs = aligned.map(([ours, theirs]) => (ours === theirs ? ours : `${ours} ≈ ${theirs}`));
  const why = [
    phrasing !== question && [h("dt", "Phrasing"), text("dd", marked)],
    pairs.length && [h("dt", "Aligned"), h("dd.chips", chips([...new Set(pairs)]))],
    contrasts.length && [h("dt", "Differs"), h("dd.chips", chips(contrasts, "different"))],
  ];
  async function confirmHit(button) {
    if (button.ariaDisabled) return;
    await page.api.post("feedback", { query, id });
    fill(button, "✓ Noted as the right entry").ariaDisabled = "true";
  }
  return h(
    "li.card.hit",
    h(
      "div.spread",
      text("h2.question", phrasing === question ? marked : question),
      probability(score, "The probability that this entry answers the question"),
    ),
    text("p.prose.few-lines", answer || body),
    h("dl.why", why),
    h(
      "div.row",
      page.mayWrite && action("button.slim", "This was the right entry", confirmHit),
      page.link("a.button.quiet.slim", { view: "entry", id }, page.mayWrite ? "Edit" : "Open"),
    ),
  );
}

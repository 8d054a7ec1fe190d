// The review queue: one doubtful pair at a time, side by side, decided from the keyboard.

import { fill, h, text } from "../dom.js";
import { count } from "../format.js";
import { markDifferences } from "../marks.js";
import { chips, probability } from "../parts.js";
import { empty, toast } from "../states.js";
import { duplicatesView } from "./duplicates.js";

const PAIRS_A_PAGE = 10;

export function review(page) {
  const read = (offset) => page.api.get("duplicates/review", { offset, limit: PAIRS_A_PAGE });
  return duplicatesView(page, read, (first) => desk(page, new Queue(page.api, first, read)));
}

class Queue {
  constructor(api, { items, next, total }, read) {
    Object.assign(this, { api, read, pairs: items, next, left: total, steps: [] });
  }

  /** `same` is true, false, or null to skip the pair. */
  async decide(same) {
    const [pair] = this.pairs;
    if (same !== null) await this.api.post("rulings", { a: pair.a.id, b: pair.b.id, same });
    this.steps.push({ pair: this.pairs.shift(), same });
    this.#count(same, -1);
    if (!this.pairs.length && this.next !== null) await this.refill();
  }

  async undo() {
    const { pair, same } = this.steps.at(-1);
    const query = { a: pair.a.id, b: pair.b.id };
    if (same !== null) await this.api.send("DELETE", "rulings", { query });
    this.pairs.unshift(this.steps.pop().pair);
    this.#count(same, 1);
  }

  async refill() {
    ({ items: this.pairs, next: this.next } = await this.read(this.next));
  }

  #count(same, change) {
    this.left += change;
    // A ruling takes its pair off the service's list, so the pairs behind it move up.
    if (same !== null && this.next !== null) this.next += change;
  }
}

function desk(page, queue) {
  const stage = h("div.stack", { ariaLive: "polite" });
  let isBusy = false;

  async function step(work) {
    if (isBusy) return;
    isBusy = true;
    await work().catch(toast);
    isBusy = false;
    show();
  }

  const command = (selector, label, key, work) =>
    h(selector, { ariaKeyShortcuts: key, onclick: () => step(work) }, label, h("kbd", key));
  const same = command("button.primary", "Same question", "S", () => queue.decide(true));
  const different = command("button", "Different", "D", () => queue.decide(false));
  const skip = command("button.quiet", "Skip", "N", () => queue.decide(null));
  const undo = command("button.quiet", "Undo", "U", () => queue.undo());
  const buttons = page.mayWrite ? [same, different, skip, undo] : [skip, undo];

  function show() {
    const [pair] = queue.pairs;
    for (const button of [same, different, skip]) button.hidden = !pair;
    undo.hidden = !queue.steps.length;
    fill(stage, pair ? sideBySide(page, pair, queue.left) : ending());
  }

  function ending() {
    if (queue.next !== null) {
      const again = h("button", { onclick: () => step(() => queue.refill()) }, "Try again");
      return empty("There are more pairs", "They could not be loaded.", again);
    }
    const skipped = queue.steps.filter((it) => it.same === null).length;
    return skipped
      ? empty("The end of the queue", `${count(skipped, "skipped pair")} will be here next time.`)
      : empty("Nothing to review", "No pair awaits a ruling. The groups follow at the next run.");
  }

  function onKey(event) {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (!isPlain || !stage.isConnected || event.target.matches("select")) return;
    buttons.find((it) => !it.hidden && it.ariaKeyShortcuts === event.key.toUpperCase())?.click();
  }

  document.addEventListener("keydown", onKey, { signal: page.signal });
  show();
  return [stage, h("div.row.rulings", buttons)];
}

function sideBySide(page, { a, b, score, reasons }, left) {
  const questions = markDifferences(a.question, b.question);
  const side = ({ id, answer, body }, place) =>
    h(
      "article.card",
      text("h2.question", questions[place]),
      text("p.prose.muted", [body, answer].filter(Boolean).join("\n\n")),
      page.link("a.small", { view: "entry", id }, "Open the entry"),
    );
  return [
    h("div.pair", [a, b].map(side)),
    h(
      "div.row",
      probability(score, "The probability that the two ask the same thing"),
      h("span.muted.small", "likely the same"),
      h("span.chips", chips(reasons, "different")),
      h("span.muted.small.left", `${count(left, "pair")} left`),
    ),
  ];
}

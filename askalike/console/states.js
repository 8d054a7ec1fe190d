// What a view shows while it waits, when it has nothing, and when it fails.

import { fill, h, text } from "./dom.js";
import { sentence } from "./format.js";

const TOAST_MS = 4_000;
const FAILURE_TOAST_MS = 10_000;
const TYPING_PAUSE_MS = 150;

export const skeleton = () =>
  h("div.skeleton", { role: "status", ariaLabel: "Loading" }, h("div"), h("div"), h("div"));

export const empty = (title, advice, ...actions) =>
  h("div.empty", h("h2", title), h("p", advice), actions.some(Boolean) && h("div.row", actions));

export function failure(error, retry) {
  const again = retry && h("button", { type: "button", onclick: retry }, "Try again");
  return h("div.notice.bad", { role: "alert" }, text("p", sentence(error.message)), again);
}

export function toast(message) {
  const failed = message instanceof Error;
  const note = failed ? text("p.bad", sentence(message.message)) : text("p", message);
  fill(document.getElementById("toasts"), note);
  setTimeout(() => note.remove(), failed ? FAILURE_TOAST_MS : TOAST_MS);
}

/** An element that holds whatever `make` resolves to. Its `reload` calls `make` again. */
export function loaded(make) {
  const holder = h("div.stack");
  let latest = 0;
  holder.reload = async () => {
    const turn = ++latest;
    fill(holder, skeleton());
    const content = await make().catch((error) => failure(error, holder.reload));
    if (turn === latest) fill(holder, content);
  };
  holder.reload();
  return holder;
}

/** A button that ignores presses while `work` runs. It is not disabled, so it keeps the focus. */
export function action(selector, label, work) {
  const button = h(selector, { type: "button" }, label);
  button.onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await work(button).catch(toast);
    button.ariaBusy = null;
  };
  return button;
}

/** A list that starts with `page`, and grows by `read(page.next)`. */
export function pagedList(selector, page, read, show) {
  const list = h(selector, page.items.map(show));
  async function showMore(button) {
    page = await read(page.next);
    const rows = page.items.map(show);
    list.append(...rows);
    rows[0]?.querySelector("a, button")?.focus({ preventScroll: true });
    button.hidden = page.next === null;
  }
  return [list, page.next !== null && action("button.more", "Show more", showMore)];
}

/**
 * Keeps `holder` filled with `make(words, signal)` for what is in `box`. The last result stays up
 * until the next is ready. Returns a function that does it at once.
 */
export function asYouType(box, holder, make) {
  let timer, running;
  async function update() {
    clearTimeout(timer);
    running?.abort();
    const { signal } = (running = new AbortController());
    holder.ariaBusy = "true";
    if (!holder.firstChild) fill(holder, skeleton());
    const content = await make(box.value.trim(), signal).catch((error) => failure(error, update));
    if (signal.aborted) return;
    fill(holder, content).ariaBusy = null;
  }
  function updateSoon(event) {
    clearTimeout(timer);
    // Until a character is chosen, an input method's box holds pinyin, which means nothing.
    if (!event.isComposing) timer = setTimeout(update, TYPING_PAUSE_MS);
  }
  box.addEventListener("input", updateSoon);
  box.addEventListener("compositionend", updateSoon);
  update();
  return update;
}

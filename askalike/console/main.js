// The frame: who is asking, of which collection, and which view is up.

import { Api, key } from "./api.js";
import { fill, h } from "./dom.js";
import { addressOf, currentRoute, go, link } from "./routes.js";
import { empty, failure, skeleton } from "./states.js";
import { ask } from "./views/ask.js";
import { clusters } from "./views/clusters.js";
import { editor } from "./views/editor.js";
import { entries } from "./views/entries.js";
import { gaps } from "./views/gaps.js";
import { groups } from "./views/groups.js";
import { keyPrompt } from "./views/key.js";
import { newCollection } from "./views/new-collection.js";
import { review } from "./views/review.js";
import { upload } from "./views/upload.js";
import { welcome } from "./views/welcome.js";

const VIEWS = new Map(
  Object.entries({
    ask: { show: ask, section: "Ask" },
    entries: { show: entries, section: "Entries" },
    entry: { show: editor, section: "Entries" },
    new: { show: editor, section: "Entries", writes: true, creates: true },
    upload: { show: upload, section: "Entries", writes: true, creates: true },
    duplicates: { show: review, section: "Duplicates" },
    groups: { show: groups, section: "Duplicates" },
    clusters: { show: clusters, section: "Clusters" },
    gaps: { show: gaps, section: "Gaps", writes: true },
    create: { show: newCollection, writes: true, creates: true },
  }),
);
const SECTIONS = ["ask", "entries", "duplicates", "clusters", "gaps"];

const service = new Api();
const main = document.querySelector("main");
let access, page, leaving;
let collections = [];

async function start() {
  fill(main, skeleton());
  try {
    access = await service.get("access");
  } catch (error) {
    return fill(main, failure(error, start));
  }
  if (access.access === "none") return present(keyPrompt(start));
  addEventListener("popstate", navigate);
  addEventListener("beforeunload", (event) => page?.isUnsaved() && event.preventDefault());
  navigate();
}

async function navigate() {
  if (page?.isUnsaved() && !confirm("Leave without saving?")) {
    return history.pushState(page.draft, "", addressOf(page));
  }
  leaving?.abort();
  const { signal } = (leaving = new AbortController());
  const route = currentRoute();
  page = null;
  try {
    if (!collections.includes(route.collection)) {
      ({ collections } = await service.get("collections", {}, { signal }));
    }
  } catch (error) {
    return signal.aborted || fill(main, failure(error, navigate));
  }
  page = pageOf(route, signal);
  const view = VIEWS.get(page.view);
  history.replaceState(page.draft, "", addressOf(page));
  document.title = [view.section, page.collection, "askalike"].filter(Boolean).join(" · ");
  showFrame(view);
  if (view.writes && !page.mayWrite) present(empty("Not with this key", "It may only read."));
  else present(page.exists || view.creates ? view.show(page) : welcome(page));
}

/** All that a view is given. `signal` ends when the reader leaves it. */
function pageOf(route, signal) {
  const usual = access.default_collection ?? access.collections[0];
  const first = collections.includes(usual) ? usual : (collections[0] ?? usual);
  const collection = route.collection || first;
  return {
    ...route,
    collection,
    collections,
    signal,
    view: VIEWS.has(route.view) ? route.view : "ask",
    exists: collections.includes(collection),
    mayWrite: access.access === "write",
    api: Api.of(collection),
    link: (selector, to, ...children) => link(selector, { collection, ...to }, children),
    go: (to) => signal.aborted || go({ collection, ...to }),
    isUnsaved: () => false,
  };
}

function showFrame({ section }) {
  const allowed = SECTIONS.filter((view) => page.mayWrite || !VIEWS.get(view).writes);
  const links = allowed.map((view) => page.link("a", { view }, VIEWS.get(view).section));
  const current = links.findIndex((it) => it.textContent === section);
  if (current >= 0) links[current].ariaCurrent = "page";
  fill(document.getElementById("sections"), links);
  fill(
    document.getElementById("account"),
    picker(allowed[current] ?? "ask"),
    access.key_needed && h("button.quiet", { onclick: forgetKey }, "Sign out"),
  );
}

function picker(view) {
  const names = [...new Set([...collections, page.collection])].sort();
  const select = h(
    "select",
    { ariaLabel: "Collection", value: page.collection },
    names.map((name) => new Option(name)),
    page.mayWrite && new Option("New collection…", ""),
  );
  select.onchange = () => {
    const chosen = select.value;
    select.value = page.collection; // The reader may yet choose to stay.
    page.go(chosen ? { collection: chosen, view } : { view: "create" });
  };
  return select;
}

function forgetKey() {
  key.forget();
  location.reload();
}

function present(content) {
  fill(main, content);
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

start();

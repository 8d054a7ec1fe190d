// Addresses: `#/COLLECTION/VIEW/ID`. Questions travel in the history's state, never in an address.

import { h } from "./dom.js";

export function currentRoute() {
  const [, collection, view, id] = location.hash.split("/").map(decoded);
  return { collection, view, id, draft: history.state };
}

export function addressOf({ collection, view, id }) {
  return `#/${[collection, view, id].filter(Boolean).map(encodeURIComponent).join("/")}`;
}

export function go(route) {
  history.pushState(route.draft ?? null, "", addressOf(route));
  dispatchEvent(new PopStateEvent("popstate"));
}

export function link(selector, route, ...children) {
  function carryDraft(event) {
    event.preventDefault();
    go(route);
  }
  return h(selector, { href: addressOf(route), onclick: route.draft && carryDraft }, children);
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

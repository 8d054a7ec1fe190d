// The clusters as a picture of their sizes and terms. Each opens into its questions.

import { fill, h, text, withShare } from "../dom.js";
import { count, number } from "../format.js";
import { lastRun } from "../jobs.js";
import { chips, entryRow, heading } from "../parts.js";
import { action, empty, loaded, pagedList } from "../states.js";
import { squarify } from "../treemap.js";

const TILES = 30;
const TERMS_ON_A_TILE = 4;
const MEMBERS_A_PAGE = 20;
const TILE_SHAPE = 1.5; // Words are wide, so tiles are too.

export function clusters(page) {
  const read = (offset) => page.api.get("clusters", { offset, limit: TILES });
  const { age, button, content } = lastRun(page, {
    kind: "cluster",
    label: "Find clusters",
    start: () => page.api.post("clusters", {}),
    read,
    show: (found) =>
      found.items.length
        ? explorer(page, found, read)
        : empty("No clusters yet", "A run sorts the entries into topics, and names each one."),
  });
  return [heading("Clusters", "What the questions are about.", age, button), content];
}

function explorer(page, first, read) {
  const map = h("div.stack");
  const members = h("section.stack", { ariaLabel: "The cluster's questions" });
  const open = (cluster) => fill(members, questionsOf(page, cluster));

  function show({ items, total, next }, offset) {
    const turn = (label, to) => action("button.slim", label, async () => show(await read(to), to));
    const range = `${number(offset + 1)} to ${number(offset + items.length)} of `;
    fill(
      map,
      picture(items, (cluster) => open(cluster).scrollIntoView({ block: "nearest" })),
      h(
        "div.spread",
        h("span.muted.small", total > TILES && range, count(total, "cluster"), ", by size"),
        h(
          "div.row",
          offset > 0 && turn("Larger", offset - TILES),
          next !== null && turn("Smaller", next),
        ),
      ),
    );
    open(items[0]);
  }

  show(first, 0);
  return h("div.explorer", map, members);
}

function picture(items, open) {
  const tiles = items.map((cluster, place) => {
    const [name = `Cluster ${cluster.cluster}`, ...terms] = cluster.terms.slice(0, TERMS_ON_A_TILE);
    const size = count(cluster.size, "entry", "entries");
    const label = `${[name, ...terms].join(", ")}: ${size}`;
    function onclick() {
      for (const it of tiles) it.ariaPressed = String(it === tile);
      open(cluster);
    }
    const tile = h(
      "button.tile",
      { title: label, ariaLabel: label, ariaPressed: String(place === 0), onclick },
      h("span", text("b", name), text("span", terms.join(", ")), h("small", number(cluster.size))),
    );
    return withShare(tile, cluster.size / items[0].size);
  });
  const frame = h("div.treemap", tiles);
  new ResizeObserver(() => {
    const [width, height] = [frame.clientWidth / TILE_SHAPE, frame.clientHeight];
    if (!width) return;
    squarify(items.map((it) => it.size), width, height).forEach((box, place) =>
      Object.assign(tiles[place].style, {
        left: `${box.left * TILE_SHAPE}px`,
        width: `${box.width * TILE_SHAPE}px`,
        top: `${box.top}px`,
        height: `${box.height}px`,
      }),
    );
  }).observe(frame);
  return frame;
}

function questionsOf(page, { cluster, size, terms }) {
  const read = (offset) => page.api.get(`clusters/${cluster}`, { offset, limit: MEMBERS_A_PAGE });
  const row = (member) => entryRow(page, member);
  return [
    h("h2", count(size, "entry", "entries"), h("span.muted.small", ", the most typical first")),
    h("div.chips", chips(terms)),
    loaded(async () => pagedList("ul.card.list", await read(), read, row)),
  ];
}

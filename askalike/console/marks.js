// Marks words in a text: those that matched, or those that another text lacks.

import { h } from "./dom.js";

const WORDS = new Intl.Segmenter("zh", { granularity: "word" });
const MOST_COMPARISONS = 1_000_000;
const OPEN_ENDED = /[\p{Script=Latin}\d]/u.source;

/** The pieces of `text`, with each of `words` in a `mark`. */
export function markWords(text, words) {
  if (!words.length) return [text];
  const patterns = words.toSorted((a, b) => b.length - a.length).map(patternOf);
  const pieces = text.split(new RegExp(`(${patterns.join("|")})`, "iu"));
  return pieces.map((piece, place) => (place % 2 ? h("mark", piece) : piece));
}

/** The pieces of both texts, with a `mark` on whatever is not in both, in the same order. */
export function markDifferences(first, second) {
  const segments = [first, second].map((text) => [...WORDS.segment(text)]);
  const words = segments.map((all) => all.filter((it) => it.isWordLike));
  const shared = sharedPlaces(...words.map((all) => all.map((it) => it.segment.toLowerCase())));
  return segments.map((all, side) =>
    marked(all, new Set(words[side].filter((_, place) => !shared[side].has(place)))),
  );
}

function patternOf(word) {
  const literal = word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const isSpaced = new RegExp(OPEN_ENDED, "u").test(word); // Chinese words have no borders.
  return isSpaced ? `(?<!${OPEN_ENDED})${literal}(?!${OPEN_ENDED})` : literal;
}

/** For each list, the places of a longest common subsequence. Order is ignored in long ones. */
function sharedPlaces(a, b) {
  if (a.length * b.length > MOST_COMPARISONS) return [placesIn(a, b), placesIn(b, a)];
  const longest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      longest[i][j] =
        a[i] === b[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const shared = [new Set(), new Set()];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) {
      shared[0].add(i++);
      shared[1].add(j++);
    } else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return shared;
}

function placesIn(words, others) {
  const known = new Set(others);
  return new Set([...words.keys()].filter((place) => known.has(words[place])));
}

/** Neighbouring words share one mark, with the space between them. */
function marked(segments, different) {
  const pieces = [];
  segments.forEach((it, place) => {
    const mark = pieces.at(-1) instanceof Element && pieces.at(-1);
    const joins = mark && !it.isWordLike && different.has(segments[place + 1]);
    if (!different.has(it) && !joins) pieces.push(it.segment);
    else if (mark) mark.append(it.segment);
    else pieces.push(h("mark.different", it.segment));
  });
  return pieces;
}

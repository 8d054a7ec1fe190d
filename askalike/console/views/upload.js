// Upload a file: first how it is understood, then its progress, then what it changed.

import { fill, h, text } from "../dom.js";
import { count, number } from "../format.js";
import { follow, progress, unfinishedJob } from "../jobs.js";
import { heading } from "../parts.js";
import { action, failure } from "../states.js";
import { fileOptions } from "./file-options.js";

const MOST_BYTES = 50_000_000;
const LISTED_PROBLEMS = 20;
const OUTCOMES = {
  added: "new",
  updated: "changed",
  unchanged: "unchanged",
  repeats: "repeated",
  kept: "kept as edited",
  vanished: "not in the file",
  pruned: "deleted",
  skipped: "skipped",
};

export function upload(page) {
  const chooser = h("input", { type: "file", ariaLabel: "File", onchange: choose });
  const name = h("b", "Choose a file, or drop it here");
  const formats = h("span.muted.small", "CSV, Excel, JSON, YAML or Markdown, up to 50 MB");
  const options = fileOptions(preview);
  const inputs = h("fieldset.stack", h("label.drop", name, formats, chooser), options.panel);
  const stage = h("div.stack");
  let file, previewing;

  function choose() {
    file = chooser.files[0];
    chooser.value = ""; // So that the same file, once mended, can be chosen again.
    fill(name, text("span", file.name));
    preview();
  }

  function refuse(message) {
    fill(stage, failure(new Error(options.explain(message))));
  }

  async function preview() {
    if (!file) return;
    previewing?.abort();
    const { signal } = (previewing = new AbortController());
    if (file.size > MOST_BYTES) return refuse("The file is over 50 MB. Split it, or gzip it.");
    const query = { filename: file.name, ...options.read() };
    const start = () => index(page.api.post("index", file, { query }));
    fill(stage, progress("Reading the file"));
    try {
      const { understood, rows, result, refusal } = await page.api.post("index/preview", file, {
        query,
        signal,
      });
      fill(
        stage,
        h(
          "div.heading",
          h("div", h("h2", "Preview"), text("p.muted.small", understood)),
          !refusal && action("button.primary", "Index this file", start),
        ),
        refusal ? failure(new Error(options.explain(refusal))) : summary(result),
        rows.length && table(rows),
      );
    } catch (error) {
      if (!signal.aborted) refuse(error.message);
    }
  }

  async function index(accepted) {
    inputs.disabled = true;
    fill(stage, progress("Sending the file"));
    try {
      const { result, notes } = await follow(page, await accepted, stage);
      const next = page.link("a.button.primary", { view: "ask" }, "Ask a question");
      fill(
        stage,
        h("h2", { role: "status" }, "Indexed"),
        summary(result),
        notes.map((note) => text("p.muted.small", note)),
        h("div.row", next, page.link("a.button", { view: "entries" }, "See the entries")),
      );
      next.focus();
    } catch (error) {
      refuse(error.message);
    }
    inputs.disabled = false;
  }

  unfinishedJob(page, "index").then(
    (job) => job && !file && index(job),
    (error) => refuse(error.message),
  );
  return [heading("Upload a file", "Nothing changes before you see a preview."), inputs, stage];
}

function table(rows) {
  const cells = {
    Id: (row) => row.id,
    Question: (row) => row.questions.join("\n"),
    Answer: (row) => row.answer,
    Body: (row) => row.body,
    Metadata: (row) => Object.entries(row.metadata).map(pairInWords).join("\n"),
  };
  const columns = Object.entries(cells).filter(([, cell]) => rows.some(cell));
  const line = (row) => columns.map(([, cell]) => h("td", text("div.prose.few-lines", cell(row))));
  return h(
    "div.card.table",
    { tabIndex: 0, role: "region", ariaLabel: "The first rows" },
    h(
      "table",
      h("thead", h("tr", columns.map(([title]) => h("th", title)))),
      h("tbody", rows.map((row) => h("tr", line(row)))),
    ),
  );
}

const pairInWords = ([name, value]) =>
  `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`;

function summary(result) {
  const shown = Object.entries(OUTCOMES).filter(([key]) => result[key] || key === "added");
  const problems = result.problems.slice(0, LISTED_PROBLEMS);
  const unlisted = result.skipped - problems.length;
  return [
    h("ul.tally", shown.map(([key, label]) => h("li", h("b", number(result[key])), ` ${label}`))),
    problems.length &&
      h(
        "ul.notice.wary.problems",
        problems.map(({ place, reason }) => text("li", `${place}: ${reason}`)),
        unlisted > 0 && h("li", `and ${count(unlisted, "more row")}`),
      ),
  ];
}

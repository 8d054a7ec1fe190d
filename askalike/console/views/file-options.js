// What a person can settle about a file: the flags of `askalike index`, as a form.

import { h, textBox } from "../dom.js";
import { field } from "../parts.js";

const TEXTS = {
  question_column: "Question column",
  answer_column: "Answer column",
  id_column: "Id column",
  body_column: "Body column",
  sheet: "Sheet",
  format: "Format",
  encoding: "Encoding",
  delimiter: "Delimiter",
  source: "Source",
};
const SWITCHES = {
  prune: ["Prune", "Delete the entries that an earlier version of this file had, and it has not"],
  overwrite: ["Overwrite", "Replace entries that were edited here, or came from another file"],
  force: ["Force", "Go on however many rows are skipped or pruned"],
  accept_access_lists: ["Make public", "Index rows that have an access list, for all to find"],
};
const HEADER = { "": "Automatic", true: "Names the columns", false: "Is an entry" };
const FLAGS = {
  ...TEXTS,
  ...Object.fromEntries(Object.entries(SWITCHES).map(([name, [label]]) => [name, label])),
  header: `First row: ${HEADER.true}`,
  no_header: `First row: ${HEADER.false}`,
};

export function fileOptions(onchange) {
  const header = Object.entries(HEADER).map(([value, label]) => new Option(label, value));
  const form = h(
    "form.stack",
    { onchange, onsubmit: (event) => event.preventDefault() },
    h(
      "div.options",
      Object.entries(TEXTS).map(([name, label]) =>
        field(label, textBox("input", { name, placeholder: "Automatic" })),
      ),
      field("First row", h("select", { name: "header" }, header)),
    ),
    Object.entries(SWITCHES).map(([name, [label, meaning]]) =>
      h(
        "label.switch",
        h("input", { type: "checkbox", name, value: "true" }),
        h("span", label, h("span.muted", meaning)),
      ),
    ),
  );
  const panel = h("details", h("summary", "Options"), form);
  return {
    panel,
    read: () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value)),
    /** The service's messages name flags. This names their fields instead, and opens the form. */
    explain: (message) =>
      message.replace(/--([a-z-]+)/g, (flag, name) => {
        const label = FLAGS[name.replaceAll("-", "_")];
        panel.open ||= Boolean(label);
        return label ? `“${label}”` : flag;
      }),
  };
}

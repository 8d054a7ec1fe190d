// An entry's metadata, as rows of a name and a value. What is not edited goes back unchanged.

import { h, textBox } from "../dom.js";

/** As `JSON.parse`, but numbers that JavaScript would round, such as 64-bit ids, are kept whole. */
export const parseExactly = (json) =>
  JSON.parse(json, (_, value, context) =>
    typeof value === "number" && context ? JSON.rawJSON(context.source) : value,
  );

export function metadataFields(metadata) {
  const readers = [];
  const list = h("div.metadata");

  function addRow([name, value]) {
    const isText = typeof value === "string";
    const nameBox = textBox("input", { value: name, ariaLabel: "Name", placeholder: "Name" });
    const valueBox = textBox("input", {
      value: isText ? value : JSON.stringify(value),
      ariaLabel: "Value",
      placeholder: "Value",
    });
    const shown = valueBox.value;
    const edited = () => (isText ? valueBox.value : parsedOrText(valueBox.value));
    readers.push(() => [nameBox.value, valueBox.value === shown ? value : edited()]);
    list.append(nameBox, valueBox);
    return nameBox;
  }

  function read() {
    const pairs = readers.map((it) => it()).filter(([name]) => name.trim());
    const named = Object.fromEntries(pairs);
    if (Object.keys(named).length < pairs.length) throw new Error("A metadata name is used twice.");
    return named;
  }

  Object.entries(metadata).forEach(addRow);
  const add = h("button.slim", { type: "button", onclick: () => addRow(["", ""]).focus() }, "Add");
  const hint = h("small.muted", "Searches can filter on it. Clear a name to remove it.");
  return { rows: h("div.field", h("span.label", "Metadata"), list, h("div.row", add, hint)), read };
}

function parsedOrText(typed) {
  try {
    return parseExactly(typed);
  } catch {
    return typed;
  }
}

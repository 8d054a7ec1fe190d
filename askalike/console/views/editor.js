// Write, change or delete an entry. A draft may bring `phrasings` to add and a `gap` to close.

import { fill, h, textBox } from "../dom.js";
import { field, heading } from "../parts.js";
import { action, failure, loaded, toast } from "../states.js";
import { likelyDuplicates } from "./likely-duplicates.js";
import { metadataFields, parseExactly } from "./metadata.js";

const BLANK = { questions: [], answer: "", body: "", metadata: {} };
const CHANGED = 412;
const NOT_FOUND = 404;

const pathOf = (id) => `entries/${encodeURIComponent(id)}`;

export function editor(page) {
  const isGap = page.draft?.gap && "Saving closes the gap.";
  if (!page.id) return [heading("New entry", isGap), form(page, BLANK)];
  const content = loaded(async () => {
    const reply = await page.api.send("GET", pathOf(page.id));
    return form(page, parseExactly(await reply.text()), reply.headers.get("ETag"), content.reload);
  });
  return [heading(page.mayWrite ? "Edit entry" : "Entry", isGap || `Id: ${page.id}`), content];
}

function form(page, entry, revision, reload) {
  const [first = "", ...others] = new Set([...entry.questions, ...(page.draft?.phrasings ?? [])]);
  const question = textBox("input", { value: first, required: true, autofocus: !first });
  const phrasings = textBox("textarea", { value: others.join("\n") });
  const answer = textBox("textarea.tall", { value: entry.answer, autofocus: Boolean(first) });
  const body = textBox("textarea", { value: entry.body });
  const metadata = metadataFields(entry.metadata);
  const problem = h("div");

  const questions = () =>
    [question.value, ...phrasings.value.split("\n")].map((it) => it.trim()).filter(Boolean);
  const duplicates = likelyDuplicates(page, question, questions);

  function leave(message, view = "entries") {
    page.isUnsaved = () => false;
    toast(message);
    page.go({ view });
  }

  async function save(ifMatch) {
    const written = {
      questions: questions(),
      answer: answer.value,
      body: body.value,
      metadata: metadata.read(),
    };
    if (page.id) {
      await page.api.send("PUT", pathOf(page.id), { body: written, headers: ifMatch });
    } else if (await duplicates.haveNews()) {
      const advice = "This seems to have been asked. If it has not, press Save again.";
      return fill(problem, h("div.notice.wary", { role: "alert" }, h("p", advice)));
    } else {
      await page.api.post("entries", { entries: [written] });
    }
    if (page.draft?.gap) leave(await closeGap(page), "gaps");
    else leave("Saved");
  }

  async function remove() {
    if (!confirm(`Delete “${entry.questions[0]}”? This cannot be undone.`)) return;
    await page.api.send("DELETE", pathOf(page.id), { headers: { "If-Match": revision } });
    leave("Deleted");
  }

  async function attempt(write) {
    fill(problem);
    await write().catch((error) =>
      fill(problem, error.status === CHANGED ? conflict() : failure(error)),
    );
  }

  const conflict = () =>
    h(
      "div.notice.wary",
      { role: "alert" },
      h("p", "Someone has changed or deleted this entry since you opened it."),
      h("button", { type: "button", onclick: reload }, "Load theirs"),
      action("button", "Save mine over it", () => attempt(save)),
    );

  const saveButton = action("button.primary", "Save", async () => {
    if (question.reportValidity()) await attempt(() => save({ "If-Match": revision }));
  });
  saveButton.type = "submit";
  page.isUnsaved = () => false;
  return h(
    page.id ? "form.editor.existing" : "form.editor",
    {
      noValidate: true,
      onsubmit: (event) => event.preventDefault(),
      oninput: () => (page.isUnsaved = () => true),
    },
    h("fieldset", { disabled: !page.mayWrite }, field("Question", question)),
    duplicates.panel,
    h(
      "fieldset.stack",
      { disabled: !page.mayWrite },
      field("Other phrasings", phrasings, "One to a line. Each makes the entry easier to find."),
      field("Answer", answer),
      h(
        "details",
        { open: Boolean(entry.body) || Object.keys(entry.metadata).length > 0 },
        h("summary", "Body and metadata"),
        h("div.stack", field("Body", body, "The text under a forum post's title."), metadata.rows),
      ),
      problem,
      h(
        "div.row",
        page.mayWrite && saveButton,
        page.link("a.button.quiet", { view: page.draft?.gap ? "gaps" : "entries" }, "Cancel"),
        page.mayWrite && page.id && action("button.quiet.danger", "Delete", () => attempt(remove)),
      ),
    ),
  );
}

/** Says how it went. The entry is saved by now, whatever happens to the gap. */
async function closeGap(page) {
  try {
    await page.api.send("DELETE", `gaps/${page.draft.gap}`);
  } catch (error) {
    if (error.status !== NOT_FOUND) return new Error(`Saved, but the gap stays: ${error.message}`);
  }
  return "Saved, and the gap is closed";
}

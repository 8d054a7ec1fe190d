// Work that the service does in the background, and its progress.

import { fill, h } from "./dom.js";
import { ago, number } from "./format.js";
import { action, failure, loaded } from "./states.js";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 2_000;
const RECENT_JOBS = 10;

const isOver = (job) => job.state === "done" || job.state === "failed";

export function progress(label, { done, total } = {}) {
  const steps = total ? `${number(done)} of ${number(total)}` : "";
  return h(
    "div.progress",
    h("p", h("span", label), h("span.muted", steps)),
    h("progress", { ariaLabel: label, ...(total && { max: total, value: done }) }),
  );
}

/** A job that was started on an earlier visit, by someone else, or by the schedule. */
export async function unfinishedJob(page, kind) {
  const { jobs } = await page.api.get("jobs", { limit: RECENT_JOBS });
  return jobs.find((job) => job.kind === kind && !isOver(job));
}

/** Shows the job's progress in `holder`. Resolves to the job once it is done. */
export async function follow(page, job, holder) {
  for (let pause = FIRST_PAUSE_MS; !isOver(job); pause = Math.min(pause * 1.3, LONGEST_PAUSE_MS)) {
    const stage = job.state === "queued" ? "Waiting for its turn" : job.stage || "Working";
    fill(holder, progress(job.error ? `To be tried again: ${job.error}` : stage, job));
    await new Promise((resume) => setTimeout(resume, pause));
    job = await page.api.get(`jobs/${job.id}`, {}, { signal: page.signal });
  }
  fill(holder);
  if (job.state === "failed") throw new Error(job.error);
  return job;
}

/**
 * The results of the last run of a `kind` of job, and a button for the next.
 * `read` gives a page of results for `show`; `start` gives the new job.
 */
export function lastRun(page, { kind, label, start, read, show }) {
  const age = h("span.muted.small");
  const status = h("div");
  const results = loaded(async () => {
    const found = await read();
    fill(age, found.made && `Last run ${ago(found.made)}`);
    return show(found);
  });
  async function watch(job) {
    try {
      await follow(page, await job, status);
      await results.reload();
    } catch (error) {
      fill(status, failure(error));
    }
  }
  // If this fails, so does `read`, which says why.
  unfinishedJob(page, kind).then((job) => job && watch(job), () => {});
  const button = page.mayWrite && action("button", label, () => watch(start()));
  return { age, button, content: [status, results] };
}

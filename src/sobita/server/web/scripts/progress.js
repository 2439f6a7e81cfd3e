// Starting a job and following it with a progress bar.

import { api } from "./api.js";
import { build, counted, element, saveAs } from "./dom.js";

const FIRST_POLL_MILLISECONDS = 40;
const LONGEST_POLL_MILLISECONDS = 400;

export class Progress {
  #parts = build("progress");
  #running = null;

  constructor(place) {
    place.append(this.#parts.root);
    this.#parts.cancel.onclick = () => this.cancel();
  }

  get busy() {
    return this.#running !== null;
  }

  cancel() {
    this.#running?.abort();
  }

  /**
   * Start a job at `path`, and resolve to what `finish` makes of its last status. The service then forgets the job.
   * This cancels the job before it, which rejects with an AbortError.
   */
  async run(doing, path, request, finish = (job) => job) {
    this.cancel();
    const running = (this.#running = new AbortController());
    const { signal } = running;
    const onUpload = ({ loaded, total }) => this.#show(`Uploading: ${Math.floor((100 * loaded) / total)}%`, loaded, total);
    let job;
    this.showNotes([]);
    this.#show(doing);
    try {
      job = await api("POST", path, { ...request, signal, onUpload });
      for (let wait = FIRST_POLL_MILLISECONDS; job.state !== "done"; wait *= 1.5) {
        if (job.state === "failed") throw new Error(job.error);
        const amount = [job.done, job.total].filter((count) => count !== null).map((count) => count.toLocaleString("en"));
        this.#show(job.state === "queued" ? "Waiting for other jobs" : `${doing}: ${amount.join(" of ")}`, job.done, job.total);
        await new Promise((resolve) => setTimeout(resolve, Math.min(wait, LONGEST_POLL_MILLISECONDS)));
        job = await api("GET", `jobs/${job.id}`, { signal });
      }
      this.showNotes(job.notes);
      return await finish(job, signal);
    } finally {
      if (job) api("DELETE", `jobs/${job.id}`).catch(() => {}); // it expires anyway
      if (this.#running === running) {
        this.#running = null;
        this.#parts.running.hidden = true;
      }
    }
  }

  showNotes(notes) {
    this.#parts.report.hidden = !notes.length;
    this.#parts.count.textContent = counted(notes.length, "note");
    this.#parts.notes.replaceChildren(...notes.map((note) => element("li", {}, note)));
  }

  #show(label, done, total) {
    this.#parts.running.hidden = false;
    this.#parts.label.textContent = label;
    if (total) this.#parts.bar.value = done / total;
    else this.#parts.bar.removeAttribute("value");
  }
}

export async function download(job, signal) {
  saveAs(await api("GET", `jobs/${job.id}/result`, { as: "blob", signal }), job.name);
}

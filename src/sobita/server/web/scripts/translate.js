// The view that translates a text or a file.

import { api, form } from "./api.js";
import { counted, offer, onCtrlEnter, onPick, partsOf, saveAs } from "./dom.js";
import { languageName, languageOptions, related, setLanguage } from "./languages.js";
import { clearFailures, mayDiscard, notify, report } from "./messages.js";
import { download, Progress } from "./progress.js";
import { Review } from "./review.js";

const MOST_SEGMENTS = 2000;
const SETTINGS = ["source", "target", "memory", "glossary"];
const [AUTOMATIC, NONE] = ["", "none"];
const HOW_TO_CORRECT = "Correct a segment and press Ctrl+Enter: it is learned, and the segments below it are translated again.";

export class TranslateView {
  #parts;
  #service;
  #review;
  #progress;
  #stored = { memories: [], glossaries: [] };
  #languages = null;
  #pieces = [];
  #splitting = null;
  #file = null;
  /** The file's first translation: its `blob`, `name` and `segments`. */
  #translated = null;
  #downloaded = [];

  /** `service` has the language `pairs` on offer, the `formats` of files, and whether the key `writes`. */
  constructor(root, service) {
    const parts = (this.#parts = partsOf(root));
    this.#service = service;
    this.#progress = new Progress(parts.progress);
    this.#review = new Review(parts.rows, {
      choice: () => this.#choice(),
      learns: service.writes,
      onChange: () => this.#render(),
      onLearn: (memory) => this.#stored.memories.some(({ name }) => name === memory) || this.enter().catch(report),
    });
    const translate = () => this.#translateText().catch(report);
    parts.translate.onclick = translate;
    onCtrlEnter(parts.input, translate);
    parts.picker.accept = service.formats.join(",");
    parts.open.onclick = () => parts.picker.click();
    onPick(parts.picker, (files) => this.drop(files).catch(report));
    parts.copy.hidden = !navigator.clipboard; // plain HTTP to another machine has none
    parts.copy.onclick = () => navigator.clipboard.writeText(parts.output.value).then(() => notify("Copied."), report);
    parts.download.onclick = () => this.#download().catch(report);
    parts.close.onclick = () => this.#closeFile().catch(report);
    for (const name of SETTINGS) parts[name].onchange = () => this.#change(name).catch(report);
  }

  get unsaved() {
    return this.#countUnsaved() > 0;
  }

  async enter() {
    const [memories, glossaries] = await Promise.all([api("GET", "memories"), api("GET", "glossaries")]);
    this.#stored = { memories, glossaries };
    this.#offerSettings();
    this.#render();
  }

  async drop([file, ...others]) {
    if (others.length) throw new Error("Drop one file at a time.");
    if (await this.#mayLeave()) await this.#translateFile(file);
  }

  /** The choices that are kept in the browser, as far as they are on offer. */
  #offerSettings() {
    const { source, target, memory, glossary, input } = this.#parts;
    const { pairs } = this.#service;
    const kept = (name, otherwise) => localStorage.getItem(name) ?? otherwise;
    const sources = languageOptions(pairs.map((pair) => pair.source));
    offer(source, sources.length > 1 ? [[AUTOMATIC, "Detect language"], ...sources] : sources, kept("source", pairs[0].source));
    const fromSource = pairs.filter((pair) => [AUTOMATIC, pair.source].includes(source.value));
    offer(target, languageOptions(fromSource.map((pair) => pair.target)), kept("target", fromSource[0].target));
    const fits = (pair) => related(pair, { source: source.value || pair.source, target: target.value });
    const names = (stored) => stored.filter((one) => !one.pairs.length || one.pairs.some(fits)).map(({ name }) => [`=${name}`, name]);
    offer(memory, [[AUTOMATIC, "Automatic"], ...names(this.#stored.memories)], kept("memory"));
    offer(glossary, [[AUTOMATIC, "Automatic"], [NONE, "None"], ...names(this.#stored.glossaries)], kept("glossary"));
    setLanguage(input, source.value);
  }

  #choice() {
    const names = ({ value }) => (value === AUTOMATIC ? undefined : value === NONE ? [] : [value.slice(1)]);
    return { memories: names(this.#parts.memory), glossaries: names(this.#parts.glossary) };
  }

  #askedLanguages() {
    return { source: this.#parts.source.value || undefined, target: this.#parts.target.value };
  }

  async #change(name) {
    const { value } = this.#parts[name];
    const isLanguage = name === "source" || name === "target";
    const accepted = !isLanguage || (await this.#mayLeave());
    if (accepted) localStorage.setItem(name, value);
    this.#offerSettings();
    clearFailures();
    if (!accepted) return;
    if (this.#file) await this.#translateFile(this.#file);
    else if (!isLanguage) this.#review.renew();
    else await this.#translateText();
  }

  #countUnsaved() {
    return this.#review.segments.filter((segment, index) => segment.edited && segment.text !== this.#downloaded[index]).length;
  }

  /** Close the segments, unless the user wants to keep their edits. */
  async #mayLeave() {
    const count = this.#countUnsaved();
    if (count && !(await mayDiscard(`${counted(count, "edited segment")} would be lost.`))) return false;
    this.#splitting?.abort();
    this.#show([]);
    return true;
  }

  async #translateText() {
    const text = this.#parts.input.value;
    const { source, target } = this.#askedLanguages();
    this.#splitting?.abort();
    const { signal } = (this.#splitting = new AbortController());
    clearFailures();
    const split = await api("POST", "split", { body: { text, source, target }, signal });
    const sources = split.pieces.filter((_, index) => index % 2);
    if (sources.length > MOST_SEGMENTS) {
      throw new Error(`The text has more than ${counted(MOST_SEGMENTS, "segment")}. Translate it as a file.`);
    }
    const lost = this.#review.edited.filter((segment) => !sources.includes(segment.source)).length;
    if (lost && !(await mayDiscard(`The new text lacks ${counted(lost, "segment")} that you edited.`))) return;
    this.#show(sources.map((source) => ({ source })), { source: split.source, target }, split.pieces);
  }

  async #translateFile(file) {
    this.#file = file;
    this.#translated = null;
    this.#parts.name.textContent = file.name;
    this.#parts.summary.textContent = "";
    clearFailures();
    this.#render();
    try {
      await this.#progress.run("Translating", "files", { body: this.#fileForm() }, async (job, signal) => {
        const segments = await api("GET", `jobs/${job.id}/segments`, { signal });
        const blob = await api("GET", `jobs/${job.id}/result`, { as: "blob", signal });
        this.#translated = { blob, name: job.name, segments };
        this.#parts.summary.textContent = summaryOf(job, segments.length);
        this.#show(segments, { source: job.source, target: job.target });
      });
    } catch (error) {
      if (!this.#progress.busy && !this.#review.segments.length) this.#file = null;
      this.#render();
      throw error;
    }
  }

  #fileForm(more = {}) {
    const fields = Object.entries(this.#choice()).map(([name, names]) => [name, names?.length === 0 ? "" : names]);
    return form({ file: this.#file, ...this.#askedLanguages(), ...Object.fromEntries(fields), ...more });
  }

  /** The file as it is shown. After a change it is written again, and what is out of view is brought up to date. */
  async #download() {
    const { segments } = this.#review;
    const texts = segments.map(({ text }) => text);
    const { blob, name, segments: first } = this.#translated;
    const empty = segments.findIndex((segment) => segment.edited && !segment.text.trim());
    clearFailures();
    if (empty >= 0) throw new Error(`Segment ${empty + 1} has no translation.`);
    if (segments.every((segment, index) => !segment.learned && texts[index] === first[index].text)) saveAs(blob, name);
    else {
      const edits = segments.filter((segment) => segment.edited || segment.learned);
      const drafts = segments.filter((segment) => !segment.stale && segment.result.origin !== "exact");
      const body = this.#fileForm({ ...this.#languages, edits: asFile(edits), drafts: asFile(drafts) });
      await this.#progress.run("Writing the file", "files", { body }, download);
    }
    this.#downloaded = texts;
  }

  async #closeFile() {
    if (!(await this.#mayLeave())) return;
    this.#progress.cancel();
    this.#file = this.#translated = null;
    this.#render();
    this.#parts.input.focus();
  }

  #show(items, languages = null, pieces = []) {
    this.#languages = languages;
    this.#pieces = pieces;
    this.#downloaded = [];
    setLanguage(this.#parts.output, languages?.target ?? "");
    this.#review.open(items, languages, this.#file?.name);
  }

  #render() {
    const parts = this.#parts;
    const { segments } = this.#review;
    const guessed = this.#languages && parts.source.value === AUTOMATIC;
    parts.panes.hidden = Boolean(this.#file);
    parts.document.hidden = !this.#file;
    parts.review.hidden = !segments.length;
    parts.download.disabled = !this.#translated;
    parts.output.value = this.#pieces.map((piece, index) => (index % 2 ? segments[index >> 1].text : piece)).join("");
    parts.copy.disabled = !parts.output.value.trim();
    parts.detected.textContent = guessed ? `From ${languageName(this.#languages.source)}` : "";
    if (!segments.length) parts.hint.textContent = this.#file ? "" : `Files: ${this.#service.formats.join(" ")}`;
    else parts.hint.textContent = this.#service.writes ? HOW_TO_CORRECT : "This key may only read, so edits are not learned.";
  }
}

function summaryOf({ source, target, counts }, shown) {
  const facts = [`${languageName(source)} to ${languageName(target)}`, `${counted(counts.translated, "segment")} translated`];
  if (counts.kept) facts.push(`${counted(counts.kept, "translation")} kept`);
  if (shown === MOST_SEGMENTS) facts.push(`the first ${counted(shown, "segment")} shown`);
  return facts.join(" · ");
}

function asFile(segments) {
  return new Blob([JSON.stringify(Object.fromEntries(segments.map(({ source, text }) => [source, text])))]);
}

// The list of segments. It keeps their translations up to date, and learns those that are confirmed.

import { api } from "./api.js";
import { announce, clearFailures, report } from "./messages.js";
import { Segment } from "./segment.js";

// So few that the service takes them ahead of files, and that the first ones show at once.
const BATCH = 8;

export class Review {
  segments = [];
  #languages;
  #file;
  #near = new Set();
  #watcher = new IntersectionObserver((changes) => this.#scrolled(changes), { rootMargin: "100% 0px" });
  #request = null;
  #correction = null;

  /** `choice()` gives the `memories` and `glossaries` of a request. `onLearn` gets the name of the memory. */
  constructor(list, { choice, learns, onChange, onLearn }) {
    Object.assign(this, { list, choice, learns, onChange, onLearn });
  }

  get edited() {
    return this.segments.filter((segment) => segment.edited);
  }

  /**
   * Review these `{source}` texts. Those of a `file` come with their translations, and since it may have thousands,
   * they are translated again only when they come into view. An edit passes to a new segment with its source.
   */
  open(items, languages, file = null) {
    const edits = this.segments.length && this.#languages.target === languages?.target ? this.edited : [];
    const handlers = { onEdit: this.onChange, onConfirm: (segment) => this.#confirm(segment).catch(report) };
    this.#languages = languages;
    this.#file = file;
    this.#correction = null;
    this.#watcher.disconnect();
    this.#near.clear();
    this.segments = items.map((item, index) => {
      const segment = new Segment(item.source, index + 1, languages, handlers);
      if (file) {
        segment.show(item);
        segment.stale = false;
        this.#watcher.observe(segment.root);
      }
      const edit = edits.find(({ source }) => source === item.source);
      if (edit) segment.text = edit.text;
      return segment;
    });
    this.list.replaceChildren(...this.segments.map(({ root }) => root));
    this.#expire([]);
  }

  /** Translate again what has not been confirmed, as after a change of memory. */
  renew() {
    this.#correction = null;
    this.#expire(this.segments);
  }

  async #confirm(segment) {
    const { source, text } = segment;
    const [memory] = this.choice().memories ?? [];
    clearFailures();
    if (!this.learns) throw new Error("This key may only read, so the edit is not learned.");
    if (!text.trim()) throw new Error("An empty translation cannot be learned.");
    // Not after the reply: by then the user may be typing.
    const index = this.segments.indexOf(segment);
    this.segments[index + 1]?.focus();
    const learned = await api("POST", "learn", { body: { text: source, translation: text, memory, ...this.#languages } });
    segment.show({ text }, "learned");
    segment.stale = false;
    announce(`Segment ${index + 1} learned.`);
    this.onLearn(learned.memory);
    if (this.segments[index] !== segment) return;
    this.#correction = { source, target: text };
    this.#expire(this.segments.filter((other, place) => place > index || other.source === source));
  }

  #expire(segments) {
    for (const segment of segments) segment.stale = !segment.learned;
    this.#request?.abort();
    this.#request = null;
    this.onChange();
    this.#catchUp();
  }

  #scrolled(changes) {
    for (const { target, isIntersecting } of changes) this.#near[isIntersecting ? "add" : "delete"](target);
    this.#catchUp();
  }

  async #catchUp() {
    if (this.#request) return;
    const request = (this.#request = new AbortController());
    try {
      while (await this.#translateSome(request.signal)) this.onChange();
    } catch (error) {
      if (!request.signal.aborted) for (const segment of this.segments) segment.showFailure();
      report(error);
    } finally {
      if (this.#request === request) this.#request = null;
    }
  }

  /** Resolves to whether there was anything to do. */
  async #translateSome(signal) {
    const due = this.segments.filter(({ root }) => !this.#file || this.#near.has(root));
    const translate = async (segments, settings) => {
      const body = { text: segments.map(({ source }) => source), ...this.#languages, ...settings };
      return (await api("POST", "translate", { body, signal })).translations;
    };
    const stale = due.filter((segment) => segment.stale).slice(0, BATCH);
    const bare = due.filter(({ generic }) => generic === null).slice(0, BATCH);
    if (stale.length) {
      const generic = stale.some((segment) => segment.generic === null);
      const results = await translate(stale, { ...this.choice(), generic });
      stale.forEach((segment, index) => this.#take(segment, results[index]));
    } else if (bare.length) {
      const results = await translate(bare, { memories: [], glossaries: [] });
      bare.forEach((segment, index) => segment.showGeneric(results[index].text));
    }
    return stale.length + bare.length > 0;
  }

  #take(segment, result) {
    const correction = this.#correction;
    const corrected = result.matches.some(({ source, target }) => source === correction?.source && target === correction.target);
    // A file's own translations are a memory only in its job, so what they shaped gives way only to a correction.
    const fromFile = segment.result?.matches?.some(({ memory }) => memory === this.#file);
    const changed = correction && segment.result && segment.result.text !== result.text;
    segment.stale = false;
    if (result.generic !== null) segment.showGeneric(result.generic);
    if (corrected || !fromFile) segment.show(result, changed ? "updated" : result.origin);
  }
}

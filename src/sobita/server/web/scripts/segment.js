// One segment under review: its source, both translations, and what shaped the adapted one.

import { differences } from "./diff.js";
import { build, counted, element, onCtrlEnter, valueOf } from "./dom.js";
import { setLanguage } from "./languages.js";

const STATES = {
  waiting: ["Translating…", ""],
  failed: ["Not translated", ""],
  model: ["Model", "No memory has a similar pair"],
  adapted: ["Adapted", "Shaped by similar pairs"],
  updated: ["Updated", "Changed by your last correction"],
  exact: ["Full match", "Taken from a memory"],
  copied: ["Copied", "Nothing to translate"],
  edited: ["Edited", "Not learned yet. Escape takes the edit back"],
  learned: ["Learned", "Stored in the memory"],
};

export class Segment {
  /** The service's last translation, or the learned one. */
  result = null;
  generic = null;
  /** Whether a correction or a setting has changed since `result`. */
  stale = true;
  #state = "waiting";
  #parts = build("segment");
  #languages;

  constructor(source, number, languages, { onEdit, onConfirm }) {
    const parts = this.#parts;
    this.source = source;
    this.root = parts.root;
    this.#languages = languages;
    parts.number.textContent = number;
    parts.source.textContent = source;
    parts.editor.ariaLabel = `Translation of segment ${number}`;
    setLanguage(parts.source, languages.source);
    for (const part of [parts.generic, parts.mirror, parts.editor]) setLanguage(part, languages.target);
    parts.editor.oninput = () => {
      this.#render();
      onEdit();
    };
    parts.editor.onkeydown = (event) => {
      if (event.key !== "Escape" || event.isComposing || !this.edited) return;
      this.text = this.result?.text ?? "";
      onEdit();
    };
    parts.confirm.onclick = () => onConfirm(this);
    onCtrlEnter(parts.editor, () => onConfirm(this));
    this.#render();
  }

  get text() {
    return valueOf(this.#parts.editor, this.result?.text ?? "");
  }

  set text(text) {
    this.#parts.editor.value = text;
    this.#render();
  }

  get edited() {
    return this.text !== (this.result?.text ?? "");
  }

  get learned() {
    return this.#state === "learned";
  }

  focus() {
    this.#parts.editor.focus({ preventScroll: true });
    this.root.scrollIntoView({ block: "nearest" });
  }

  /** Take a translation from the service. An edit stays in the field. */
  show(result, state = result.origin) {
    if (!this.edited) this.#parts.editor.value = result.text;
    this.result = result;
    this.#state = state;
    this.#showEvidence(result);
    this.#render();
  }

  showGeneric(text) {
    this.generic = text;
    this.#render();
  }

  showFailure() {
    if (!this.result) this.#state = "failed";
    this.#render();
  }

  #render() {
    const { root, generic, mirror, editor, badge, confirm } = this.#parts;
    const [plain, adapted] = this.generic === null ? ["", editor.value] : differences(this.generic, editor.value);
    const state = this.edited ? "edited" : this.#state;
    generic.replaceChildren(plain);
    mirror.replaceChildren(adapted);
    badge.dataset.state = state;
    [badge.textContent, badge.title] = STATES[state];
    root.ariaBusy = state === "waiting";
    confirm.classList.toggle("primary", this.edited);
  }

  #showEvidence({ terms = [], problems = [], matches = [] }) {
    const parts = this.#parts;
    const isolated = (text) => element("bdi", {}, text);
    parts.terms.replaceChildren(
      ...terms.map(({ source, target }) => element("span", { title: "Glossary term" }, isolated(source), " → ", isolated(target))),
    );
    parts.problems.replaceChildren(...problems.map(({ message }) => element("li", {}, message)));
    const [best, ...rest] = matches.map((match) => this.#match(match));
    parts.matches.hidden = !best;
    parts.best.replaceChildren(best ?? "");
    parts.others.hidden = !rest.length;
    parts.count.textContent = counted(rest.length, "more pair");
    parts.rest.replaceChildren(...rest);
  }

  #match(match) {
    const parts = build("match");
    for (const side of ["source", "target"]) {
      parts[side].textContent = match[side];
      setLanguage(parts[side], this.#languages[side]);
    }
    parts.similarity.textContent = `${Math.floor(100 * match.similarity)}%`;
    parts.memory.textContent = match.memory;
    return parts.root;
  }
}

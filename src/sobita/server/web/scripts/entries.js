// The entries of one language pair of a memory or glossary: searching, adding, editing and removing.

import { api } from "./api.js";
import { build, onCtrlEnter, valueOf } from "./dom.js";
import { setLanguage } from "./languages.js";
import { announce, clearFailures, notify, report } from "./messages.js";

const PAGE = 50;
const BLANK = { text: "", translation: "", context: "", rule: "use" };

/** A row of fields for a stored entry or, while `entry` has no id, for a new one. */
class Row {
  #parts = build("entry");
  #names;
  #saving = false;

  constructor(entry, { kind, languages, writes, onSave, onRemove }) {
    const parts = this.#parts;
    this.root = parts.root;
    this.#names = ["text", "translation", kind.third];
    parts[kind.third === "rule" ? "context" : "rule"].remove();
    setLanguage(parts.text, languages.source);
    setLanguage(parts.translation, languages.target);
    for (const name of this.#names) parts[name][name === "rule" ? "disabled" : "readOnly"] = !writes;
    parts.save.textContent = entry.id ? "Save" : "Add";
    parts.remove.hidden = !entry.id;
    parts.save.onclick = () => this.#save(onSave).catch(report);
    parts.remove.onclick = () => onRemove(this).catch(report);
    onCtrlEnter(this.root, parts.save.onclick);
    this.root.oninput = () => this.#render();
    this.root.onkeydown = (event) => {
      if (event.key === "Escape" && !event.isComposing) this.show(this.entry);
    };
    this.show(entry);
  }

  get values() {
    return Object.fromEntries(this.#names.map((name) => [name, valueOf(this.#parts[name], this.entry[name])]));
  }

  get edited() {
    return Object.entries(this.values).some(([name, value]) => value !== this.entry[name]);
  }

  focus() {
    this.#parts.text.focus();
  }

  show(entry) {
    this.entry = entry;
    for (const name of this.#names) this.#parts[name].value = entry[name];
    this.#render();
  }

  async #save(onSave) {
    if (this.#saving || !this.edited) return;
    this.#saving = true;
    clearFailures();
    await onSave(this).finally(() => (this.#saving = false));
  }

  #render() {
    if (document.activeElement === this.#parts.save && !this.edited) this.focus();
    this.#parts.save.hidden = Boolean(this.entry.id) && !this.edited;
  }
}

export class Entries {
  #parts;
  #settings;
  #place = null;
  #rows = [];
  #fresh = null;
  #loading = null;

  /** `onChange` is called when the number of entries may have changed. */
  constructor(parts, kind, writes, onChange) {
    this.#parts = parts;
    this.#settings = { kind, writes, onSave: (row) => this.#save(row), onRemove: (row) => this.#remove(row) };
    this.onChange = onChange;
    parts.more.onclick = () => this.#load(this.#rows).catch(report);
    parts.search.oninput = () => this.reload().catch(report);
  }

  get edited() {
    return [...this.#rows, this.#fresh].filter((row) => row?.edited).length;
  }

  /** Show the entries at `path` for these `languages`. Edits stay only if that is the same place. */
  async open(path, languages) {
    const place = { path, languages };
    if (JSON.stringify(place) !== JSON.stringify(this.#place)) {
      this.close();
      this.#place = place;
      this.#fresh = this.#row(BLANK);
      this.#parts.fresh.replaceChildren(this.#fresh.root);
    }
    await this.reload();
  }

  close() {
    this.#loading?.abort();
    this.#place = this.#fresh = null;
    this.#show([]);
  }

  /** Rows with an edit stay, whether or not the search finds them. */
  reload() {
    const edited = this.#rows.filter((row) => row.edited);
    return this.#load(edited, 0);
  }

  async #load(kept, offset = kept.filter((row) => row.found).length) {
    const { path, languages } = this.#place;
    const query = { ...languages, q: this.#parts.search.value, limit: PAGE + 1, offset };
    this.#loading?.abort();
    const { signal } = (this.#loading = new AbortController());
    // A language pair exists only from its first entry on.
    const found = await api("GET", path, { query, signal }).catch((error) => (error.status === 404 ? [] : Promise.reject(error)));
    const rows = new Map(kept.map((row) => [row.entry.id, Object.assign(row, { found: row.found && offset > 0 })]));
    for (const entry of found.slice(0, PAGE)) {
      if (!rows.has(entry.id)) rows.set(entry.id, this.#row(entry));
      rows.get(entry.id).found = true;
    }
    this.#show([...rows.values()]);
    this.#parts.more.hidden = found.length <= PAGE;
    if (offset) this.#rows[kept.length]?.focus();
  }

  #row(entry) {
    return new Row(entry, { ...this.#settings, languages: this.#place.languages });
  }

  #show(rows) {
    const { entries, nothing, search } = this.#parts;
    this.#rows = rows;
    entries.replaceChildren(...rows.map(({ root }) => root));
    const why = search.value ? "Nothing has that text." : `No ${this.#settings.kind.entry}s for these languages yet.`;
    nothing.textContent = rows.length || !this.#place ? "" : why;
  }

  async #save(row) {
    const { path, languages } = this.#place;
    const { id } = row.entry;
    const stored = await api(id ? "PUT" : "POST", id ? `${path}/${id}` : path, { query: languages, body: row.values });
    row.show(id ? stored : BLANK);
    announce(id ? "Saved." : "Added.");
    if (!id) {
      row.focus();
      this.#parts.search.value = "";
      await this.reload();
    }
    await this.onChange();
  }

  async #remove(row) {
    const { path, languages } = this.#place;
    const { id, ...body } = row.entry;
    await api("DELETE", `${path}/${id}`, { query: languages });
    const index = this.#rows.indexOf(row);
    this.#show(this.#rows.filter((other) => other !== row));
    (this.#rows[index] ?? this.#rows.at(-1) ?? this.#fresh)?.focus();
    const undo = async () => {
      await api("POST", path, { query: languages, body });
      await Promise.all([this.#place && this.reload(), this.onChange()]);
    };
    notify(`Removed a ${this.#settings.kind.entry}.`, { undo: () => undo().catch(report) });
    await this.onChange();
  }
}

// The view that manages the memories, or the glossaries.

import { api, form } from "./api.js";
import { build, contentOf, counted, offer, onPick, partsOf } from "./dom.js";
import { Entries } from "./entries.js";
import { languageName, languageOptions, related } from "./languages.js";
import { ask, clearFailures, mayDiscard, notify, report } from "./messages.js";
import { download, Progress } from "./progress.js";

export class LibraryView {
  #parts;
  #service;
  #kind;
  #entries;
  #progress;
  #titles = [];
  #id = null;
  #languages = null;

  constructor(root, service, kind) {
    root.append(contentOf("library"));
    const parts = (this.#parts = partsOf(root));
    const reporting = (action) => (value) => action(value).catch(report);
    this.#service = service;
    this.#kind = kind;
    this.#entries = new Entries(parts, kind, service.writes, () => this.#list());
    this.#progress = new Progress(parts.progress);
    parts.createLabel.textContent = `New ${kind.name}`;
    parts.emptyTitle.textContent = `No ${kind.path} yet`;
    parts.emptyText.textContent = kind.about;
    parts.import.onclick = parts.importFirst.onclick = () => parts.picker.click();
    onPick(parts.picker, reporting((files) => this.drop(files)));
    parts.create.onclick = reporting(() => this.#create());
    parts.rename.onclick = reporting(() => this.#rename());
    parts.delete.onclick = reporting(() => this.#delete());
    parts.export.onclick = reporting(() => this.#export());
    parts.source.onchange = parts.target.onchange = reporting(() => this.#go(this.#id, { source: parts.source.value, target: parts.target.value }));
  }

  get unsaved() {
    return this.#entries.edited > 0 || this.#progress.busy;
  }

  async enter() {
    await this.#list();
    if (this.#title) await this.#entries.open(`${this.#path}/entries`, this.#languages);
    else this.#entries.close();
  }

  /** Import the files into the open memory or glossary, or into a new one. */
  async drop(files) {
    if (!this.#service.writes) throw new Error("This key may only read.");
    this.#checkIdle();
    const title = this.#title;
    const options = languageOptions(this.#pairs().flatMap(({ source, target }) => [source, target]));
    const answer = await ask({
      title: title ? `Import into ${title.name}` : `Import into a new ${this.#kind.name}`,
      text: files.map(({ name }) => name).join(", "),
      accept: "Import",
      fields: {
        ...(!title && { name: { label: "Name", required: true, value: files[0].name.replace(/(?<=.)\..*/s, "") } }),
        source: { label: "From", options, value: this.#languages.source },
        target: { label: "To", options, value: this.#languages.target },
        encoding: { label: "Encoding of tables and plain text", placeholder: "Unicode, or another such as cp1252" },
      },
      submit: ({ name }) => title || this.#add({ name }),
    });
    if (!answer) return;
    const { source, target, encoding } = answer;
    const id = this.#id;
    clearFailures();
    await this.enter();
    const { counts } = await this.#progress.run("Importing", `${this.#path}/import`, { body: form({ file: files, source, target, encoding }) });
    const facts = [`${counted(counts.added, this.#kind.entry)} added`];
    if (counts.duplicates) facts.push(counted(counts.duplicates, "duplicate"));
    if (counts.skipped) facts.push(`${counts.skipped.toLocaleString("en")} skipped`);
    if (id === this.#id && !this.#entries.edited) this.#languages = { source, target };
    await this.enter();
    notify(`${facts.join(", ")}.`);
  }

  get #title() {
    return this.#titles.find(({ id }) => id === this.#id);
  }

  get #path() {
    return `${this.#kind.path}/${this.#id}`;
  }

  /** The language pairs that the open title has, and then the others that the service offers. */
  #pairs() {
    const held = this.#title?.pairs ?? [];
    const others = this.#service.pairs.filter((pair) => !held.some((one) => related(one, pair)));
    return [...held, ...others].map(({ source, target }) => ({ source, target }));
  }

  async #list() {
    this.#titles = await api("GET", this.#kind.path);
    if (!this.#title) [this.#id, this.#languages] = [this.#titles[0]?.id, null];
    const [pairs, wanted] = [this.#pairs(), this.#languages];
    const fits = [
      (pair) => pair.source === wanted.source && pair.target === wanted.target,
      (pair) => related(pair, wanted),
      (pair) => pair.source === wanted.source,
    ];
    this.#languages = (wanted && fits.map((fit) => pairs.find(fit)).find(Boolean)) ?? pairs[0];
    this.#render();
  }

  async #go(id, languages = null) {
    const count = this.#entries.edited;
    if (count && !(await mayDiscard(`${counted(count, "entry", "entries")} would not be saved.`))) return this.#render();
    if (id !== this.#id) {
      this.#parts.search.value = "";
      this.#progress.showNotes([]);
    }
    [this.#id, this.#languages] = [id, languages];
    clearFailures();
    await this.enter();
  }

  async #add(body) {
    const title = await api("POST", this.#kind.path, { body });
    this.#titles.push(title);
    await this.#go(title.id);
  }

  #create() {
    return ask({ title: `New ${this.#kind.name}`, accept: "Create", fields: naming({}), submit: (body) => this.#add(body) });
  }

  async #rename() {
    const submit = (body) => api("PATCH", this.#path, { body });
    if (await ask({ title: `Rename ${this.#title.name}`, accept: "Rename", fields: naming(this.#title), submit })) await this.#list();
  }

  async #delete() {
    const text = `This deletes ${this.#sizeOf(this.#title)} for everyone, and cannot be undone.`;
    const submit = () => api("DELETE", this.#path);
    if (await ask({ title: `Delete ${this.#title.name}?`, text, accept: "Delete", danger: true, submit })) await this.enter();
  }

  async #export() {
    this.#checkIdle();
    const fields = { format: { label: "Format", options: this.#kind.formats } };
    const answer = await ask({ title: `Export ${this.#title.name}`, text: pairName(this.#languages), accept: "Export", fields });
    if (answer) await this.#progress.run("Exporting", `${this.#path}/export`, { query: { ...answer, ...this.#languages } }, download);
  }

  #checkIdle() {
    if (this.#progress.busy) throw new Error("Wait for the import or export that is running, or cancel it.");
  }

  #sizeOf({ pairs }) {
    return counted(pairs.reduce((sum, { size }) => sum + size, 0), this.#kind.entry);
  }

  #render() {
    const parts = this.#parts;
    const title = this.#title;
    const focused = parts.titles.contains(document.activeElement);
    parts.titles.replaceChildren(...this.#titles.map((one) => this.#shelved(one)));
    if (focused) parts.titles.querySelector('[aria-current="true"]')?.focus();
    parts.empty.hidden = Boolean(title);
    parts.stored.hidden = !title;
    if (!title) return;
    const sizes = title.pairs.map((pair) => `${pairName(pair)}: ${counted(pair.size, this.#kind.entry)}`);
    const fromSource = this.#pairs().filter(({ source }) => source === this.#languages.source);
    parts.name.textContent = title.name;
    parts.about.textContent = [title.description, ...sizes].filter(Boolean).join(" · ");
    parts.export.disabled = !title.pairs.some((pair) => related(pair, this.#languages));
    offer(parts.source, languageOptions(this.#pairs().map(({ source }) => source)), this.#languages.source);
    offer(parts.target, languageOptions(fromSource.map(({ target }) => target)), this.#languages.target);
  }

  #shelved(title) {
    const item = build("title");
    item.name.textContent = item.button.title = title.name;
    item.sizes.textContent = this.#sizeOf(title);
    item.button.ariaCurrent = title.id === this.#id;
    item.button.onclick = () => title.id === this.#id || this.#go(title.id).catch(report);
    return item.root;
  }
}

function naming({ name = "", description = "" }) {
  return { name: { label: "Name", required: true, value: name }, description: { label: "Description", value: description } };
}

function pairName({ source, target }) {
  return `${languageName(source)} to ${languageName(target)}`;
}

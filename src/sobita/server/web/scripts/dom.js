// Building the page. Text only ever goes in as text: the service's content policy forbids anything else.

/** The elements under `root` by their `data-part`. */
export function partsOf(root) {
  return Object.fromEntries([...root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]));
}

export function contentOf(template) {
  return document.importNode(document.getElementById(template).content, true);
}

/** A new element from a template, as `root` beside its parts. */
export function build(template) {
  const root = contentOf(template).firstElementChild;
  return { root, ...partsOf(root) };
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Give a select these `[value, label]` options, and choose `wanted` if it is among them. */
export function offer(select, options, wanted = select.value) {
  select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  if (options.some(([value]) => value === wanted)) select.value = wanted;
  return select;
}

export function onCtrlEnter(target, action) {
  target.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) action();
  });
}

/** Pass the files that are chosen in a file input on, so that the same ones can be chosen again. */
export function onPick(picker, action) {
  picker.addEventListener("change", () => {
    const files = [...picker.files];
    picker.value = "";
    if (files.length) action(files);
  });
}

/** A field turns every line break into LF. Where its text is unchanged, this gives the original. */
export function valueOf(field, original) {
  return field.value === original.replace(/\r\n?/g, "\n") ? original : field.value;
}

export function counted(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

export function saveAs(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

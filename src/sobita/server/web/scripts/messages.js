// Telling and asking the user.

import { build, element, offer } from "./dom.js";

const NOTICE_MILLISECONDS = 8000;
const notices = document.getElementById("notices");

/** Show a message for a while, with a button for `undo` if that is given. A failure stays until the next message. */
export function notify(text, { failed = false, undo } = {}) {
  const notice = build("notice");
  notice.text.textContent = text;
  notice.root.classList.toggle("failed", failed);
  notice.close.onclick = () => notice.root.remove();
  if (undo) {
    Object.assign(notice.action, { hidden: false, textContent: "Undo" });
    notice.action.onclick = () => {
      notice.root.remove();
      undo();
    };
  }
  clearFailures();
  notices.append(notice.root);
  if (!failed) setTimeout(() => notice.root.remove(), NOTICE_MILLISECONDS);
}

export function clearFailures() {
  notices.querySelector(".failed")?.remove();
}

export function report(error) {
  if (error.name !== "AbortError") notify(sentence(error.message), { failed: true });
}

/** For screen readers alone, where the page shows the change itself. */
export function announce(text) {
  document.getElementById("spoken").textContent = text;
}

function sentence(message) {
  return message.replace(/^\p{Ll}+(?= )/u, (word) => word[0].toUpperCase() + word.slice(1));
}

/**
 * Ask in a dialog, and resolve to the values of its `fields` by name, or to null if it is cancelled.
 * A field is `{label, options?, ...}` with the properties of an input. While `submit` throws, the dialog stays open.
 */
export function ask({ title, text = "", accept, danger = false, fields = {}, submit }) {
  const dialog = build("dialog");
  dialog.root.ariaLabel = dialog.title.textContent = title;
  dialog.text.textContent = text;
  dialog.accept.textContent = accept;
  dialog.accept.classList.toggle("danger", danger);
  for (const [name, { label, options, ...properties }] of Object.entries(fields)) {
    const field = options
      ? offer(element("select", { name }), options, properties.value)
      : element("input", { name, dir: "auto", autocomplete: "off", ...properties });
    dialog.fields.append(element("label", {}, label, field));
  }
  let answer = null;
  dialog.cancel.onclick = () => dialog.root.close();
  dialog.form.onsubmit = async (event) => {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(dialog.form));
    try {
      await submit?.(values);
      answer = values;
      dialog.root.close();
    } catch (error) {
      dialog.failure.textContent = sentence(error.message);
    }
  };
  document.body.append(dialog.root);
  dialog.root.showModal();
  return new Promise((resolve) => {
    dialog.root.onclose = () => {
      dialog.root.remove();
      resolve(answer);
    };
  });
}

export async function mayDiscard(what) {
  return Boolean(await ask({ title: "Discard your edits?", text: what, accept: "Discard", danger: true }));
}

// The frame of the page: the key, the theme, dropped files, and which view is shown.

import { api, askForKey } from "./api.js";
import { GLOSSARIES, MEMORIES } from "./kinds.js";
import { LibraryView } from "./library.js";
import { clearFailures, report } from "./messages.js";
import { TranslateView } from "./translate.js";

const root = document.documentElement;

function setUpTheme() {
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
  document.getElementById("theme").onclick = () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = localStorage.theme = dark ? "light" : "dark";
  };
}

/** What the service offers to this key. */
async function connect() {
  const button = document.getElementById("key");
  button.onclick = async () => (await askForKey()) && location.reload();
  const [health, { pairs }, formats] = await Promise.all(["health", "languages", "formats"].map((path) => api("GET", path)));
  button.hidden = !health.needs_key;
  const { key, writes } = await api("GET", "me");
  button.querySelector("bdi").textContent = key;
  root.classList.toggle("read-only", !writes);
  return { pairs, formats, writes };
}

function onDrop(action) {
  const cover = document.getElementById("drop");
  const forFiles = (handle) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    handle([...event.dataTransfer.files]);
  };
  const open = () => Boolean(document.querySelector("dialog[open]"));
  window.ondragenter = window.ondragover = forFiles(() => (cover.hidden = open()));
  cover.ondragleave = () => (cover.hidden = true);
  window.ondrop = forFiles((files) => {
    cover.hidden = true;
    if (files.length && !open()) action(files);
  });
}

async function start() {
  setUpTheme();
  const service = await connect();
  const section = (name) => document.querySelector(`[data-view="${name}"]`);
  const views = new Map([
    ["translate", new TranslateView(section("translate"), service)],
    ["memories", new LibraryView(section("memories"), service, MEMORIES)],
    ["glossaries", new LibraryView(section("glossaries"), service, GLOSSARIES)],
  ]);
  const current = () => (views.has(location.hash.slice(1)) ? location.hash.slice(1) : "translate");
  const show = async () => {
    clearFailures();
    await views.get(current()).enter();
    for (const name of views.keys()) {
      section(name).hidden = name !== current();
      document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === current() ? "page" : null;
    }
  };
  window.onhashchange = () => show().catch(report);
  window.onbeforeunload = (event) => {
    if ([...views.values()].some((view) => view.unsaved)) event.preventDefault();
  };
  onDrop((files) => views.get(current()).drop(files).catch(report));
  await show();
}

start().catch(report);

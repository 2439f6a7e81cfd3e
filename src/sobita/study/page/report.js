const PAGE = 20;
const byId = (id) => document.getElementById(id);
const segments = [...byId("segments").children].map((table) => ({
  table,
  gain: Number(table.dataset.gain),
  text: [...table.querySelectorAll("[lang]")].map((cell) => cell.textContent.toLowerCase()).join("\n"),
}));
let limit = PAGE;

function show(most) {
  limit = most;
  const wanted = byId("find").value.toLowerCase();
  const found = segments.filter(({ text }) => text.includes(wanted));
  found.sort((a, b) => byId("order").value * (a.gain - b.gain));
  byId("segments").replaceChildren(...found.slice(0, limit).map(({ table }) => table));
  byId("count").value = `${Math.min(limit, found.length)} of ${found.length}`;
  byId("more").hidden = found.length <= limit;
}

byId("controls").hidden = false;
byId("controls").addEventListener("input", () => show(PAGE));
byId("more").addEventListener("click", () => show(limit + 5 * PAGE));
show(PAGE);

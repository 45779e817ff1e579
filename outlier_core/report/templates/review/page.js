// Ties the list, the charts and the form together.
const [list, detail, reviews] = ["list", "detail", "reviews"].map((id) => document.getElementById(id));
const filters = document.querySelector("#findings form");
const [askList, askPick, askReviews] = [newestOnly(), newestOnly(), newestOnly()];
const make = (Part, selector, options) => document.querySelector(selector) && new Part(document.querySelector(selector), options);
const hint = detail.innerHTML;
let current = null;

const series = make(Series, "#series", {
  onPick: (finding) => pick(finding, false),
  onSelect: selectSpan,
  onSubject: () => selectSpan(null),
});
const map = make(PointMap, "#map", { onPick: (finding) => pick(finding, false), groupOf: () => query().group });
const decision = make(Decision, "#decide form", {
  subjectOf: () => ({ group: setup.isGrouped ? (series?.group ?? query().group ?? null) : null, columns: series ? [series.column] : [] }),
  onSpan: (ends) => series?.mark(ends),
  onChange: () => Promise.all([loadList(Number(list.querySelector("ul")?.dataset.offset ?? 0)), loadReviews()]),
});

function query() {
  const isSet = (field) => (field.options ? !("any" in field.selectedOptions[0].dataset) : field.value.trim());
  const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
  return Object.fromEntries([...filters.elements].filter(isSet).map((field) => [field.name, valueOf(field)]));
}

const lines = () => [...list.querySelectorAll("[data-finding]")];

async function loadList(offset = 0) {
  const html = await askList("findings", { body: { ...query(), offset } }).catch((error) => {
    list.replaceChildren(Object.assign(document.createElement("p"), { className: "pager", role: "alert", textContent: error.message }));
  });
  if (!html) return;
  const [before, hadFocus] = [list.querySelector("ul"), list.contains(document.activeElement)];
  const scrolled = before?.dataset.offset === String(offset) ? before.scrollTop : 0;
  list.innerHTML = html;
  list.querySelector("ul").scrollTop = scrolled;
  const line = highlight();
  if (hadFocus) (line ?? lines()[0])?.focus({ preventScroll: true });
}

// The list is one stop for the Tab key, and arrow keys move within it.
function highlight() {
  const line = lines().find((it) => Number(it.dataset.finding) === current);
  lines().forEach((it, at) => {
    it.ariaCurrent = it === line ? "true" : null;
    it.tabIndex = it === line || (!line && !at) ? 0 : -1;
  });
  return line;
}

async function loadReviews() {
  if (decision) reviews.innerHTML = await askReviews("reviews");
}

async function pick(finding, isToShow = true) {
  current = finding;
  highlight();
  const found = await askPick(`findings/${finding}`, { episode: query().each === "episode" });
  detail.innerHTML = found.detail;
  decision?.select(found.selection, found.selection);
  const ends = setup.isTimed ? found.times : found.row >= 0 && [found.row, found.row];
  const others = found.selection.columns.filter((column) => column !== found.column);
  if (!setup.isTimed) series?.mark(ends || null);
  await Promise.all([
    map?.show(found.column, found.place),
    (isToShow || found.place) && series?.show({ column: found.column, others, group: found.group, ends }),
  ]);
}

// Widens the span to whole minutes, or seconds if it is short, so that it reads well in the file.
function selectSpan(span) {
  current = null;
  highlight();
  detail.innerHTML = hint;
  if (!span) return decision?.select({});
  const [unit, length] = span[1] - span[0] > 1800000 ? [60000, 16] : span[1] - span[0] > 30000 ? [1000, 19] : [1, 23];
  const [start, to] = [Math.floor, Math.ceil].map((round, end) => Series.spelled(round(span[end] / unit) * unit).slice(0, length));
  detail.replaceChildren(Object.assign(document.createElement("h2"), { textContent: "A span of your own" }));
  decision?.select({ start, to });
}

async function step(by) {
  const at = lines().findIndex((line) => line.ariaCurrent);
  let next = lines()[at < 0 ? 0 : at + by];
  const turn = list.querySelectorAll("button[data-offset]")[by > 0 ? 1 : 0];
  if (!next && turn && !turn.disabled) {
    await loadList(Number(turn.dataset.offset));
    next = lines().at(by > 0 ? 0 : -1);
  }
  if (!next) return;
  next.focus({ preventScroll: true });
  const box = next.closest("ul");
  box.scrollTop = Math.min(Math.max(box.scrollTop, next.offsetTop + next.offsetHeight - box.clientHeight), next.offsetTop);
  await pick(Number(next.dataset.finding));
}

async function accept(start) {
  sessionStorage.accepted = await ask("accept", { body: { starts: start ? [start] : null } });
  location.reload();
}

const clicks = {
  finding: async (finding) => {
    if (matchMedia("(max-width: 1000px)").matches) document.getElementById("work").scrollIntoView();
    await pick(Number(finding));
  },
  offset: (offset) => loadList(Number(offset)),
  undo: (lines) => decision.undo(JSON.parse(lines)),
  undoLast: () => decision.undo(),
  close: () => say(""),
  accept,
  show: (ends) => {
    document.getElementById("series").scrollIntoView({ block: "nearest" });
    return series.show({ ends: ends.split("/") });
  },
};
document.addEventListener("click", ({ target }) => {
  for (const [name, value] of Object.entries(target.closest("button")?.dataset ?? {})) clicks[name]?.(value);
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const isField = target.matches("select, input:not([type=checkbox])");
  if (key === "Escape") return isField ? target.blur() : say("");
  const plot = target.closest("#map") ? map : series;
  const arrows = {
    ...(!target.matches("[type=radio]") && plot && { ArrowLeft: () => plot.pan(-0.25), ArrowRight: () => plot.pan(0.25) }),
    ...(target.closest("#map .plot") && { ArrowUp: () => map.pan(0, 0.25), ArrowDown: () => map.pan(0, -0.25) }),
    ...(target.closest("#list ul") && { ArrowUp: () => step(-1), ArrowDown: () => step(1) }),
  };
  const letters = {
    j: () => step(1),
    k: () => step(-1),
    ...(plot && { "+": () => plot.zoom(0.5), "=": () => plot.zoom(0.5), "-": () => plot.zoom(2), 0: () => plot.showAll() }),
    ...(series && setup.isTimed && { v: () => selectSpan(series.inView) }),
    ...(decision && !event.repeat && { g: () => decision.mark("good"), b: () => decision.mark("bad"), u: () => decision.undo(), n: () => decision.fields.note.focus() }),
  };
  const action = arrows[key] ?? (document.querySelector("#keys input").checked && letters[key.toLowerCase()]);
  const isTyping = isField && target.type !== "radio";
  if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", debounced(() => loadList(), 200));
filters.elements.group?.addEventListener("change", () => map?.showAll());
// Someone else may have reviewed in the meantime.
document.addEventListener("visibilitychange", () => document.hidden || decision?.onChange());

if (sessionStorage.accepted) say(sessionStorage.accepted.replace(/^./, (letter) => letter.toUpperCase()));
delete sessionStorage.accepted;
loadList();
loadReviews();
map?.showAll();
series?.show({ column: setup.column, group: setup.group });

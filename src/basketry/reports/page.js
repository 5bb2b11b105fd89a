// The behaviour of a report. Labels reach the page only as text nodes, never as markup.

const ROWS_PER_PAGE = 15;
const NARROWEST = { graph: 520, "item-chart": 330, "set-chart": 330 };
const LISTS = ["antecedent", "antecedent_not", "consequent", "consequent_not", "consequent_any"];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("report-data").textContent);
const { labels, columns, texts, holdsUp } = data;
const items = new Map(data.items.map((item) => [item.label, item]));
const whole = (n) => n.toLocaleString("en");
const percent = (share) => `${Number((100 * share).toPrecision(share < 0.995 ? 2 : 4))}%`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Looking up an item

function chip(label, prefix = "") {
  const text = prefix + labels[label];
  if (!items.has(label)) return element("span", { className: "item" }, text);
  const onclick = () => {
    chooseItem(label);
    byId("item").scrollIntoView();
  };
  return element("button", { className: "item", type: "button", onclick }, text);
}

function listNeighbours(id, neighbours, describe, otherwise) {
  const lines = neighbours.map(([label, ...counts]) => [chip(label), describe(...counts)]);
  byId(id).replaceChildren(...(lines.length ? lines : [[otherwise]]).map((line) => element("li", {}, ...line)));
}

function chooseItem(label) {
  const item = items.get(label);
  byId("item-choice").value = label;
  byId("item-count").textContent = `is in ${whole(item.count)} baskets (${percent(item.count / data.nBaskets)})`;
  listNeighbours(
    "goes-with",
    item.with,
    (both, all) => `is in ${percent(both / item.count)} of these, against ${percent(all / data.nBaskets)} overall`,
    "No item joins it often enough, and clearly more than by chance.",
  );
  listNeighbours(
    "replaces",
    item.instead ?? [],
    (both, expected) => `keeps the same company, yet meets it ${whole(both)} times where chance would give ${whole(expected)}`,
    item.instead
      ? "No item clearly avoids it while keeping the same company."
      : "Not measured: only the commonest items were compared.",
  );
}

function setUpItems() {
  if (!items.size) {
    byId("item").hidden = true;
    return;
  }
  const choice = byId("item-choice");
  const inOrder = [...items.keys()].sort((a, b) => collator.compare(labels[a], labels[b]));
  choice.append(...inOrder.map((label) => new Option(labels[label], label)));
  choice.onchange = () => chooseItem(Number(choice.value));
  byId("item-rules").onclick = () => {
    reset();
    narrow({ item: Number(choice.value) });
    byId("search").scrollIntoView();
  };
  chooseItem((data.items.find((item) => item.with.length) ?? data.items[0]).label);
}

// The table

const collator = new Intl.Collator(undefined, { numeric: true });
const listOf = (name, rule) => columns[name]?.[rule] ?? [];
const labelsOf = (rule, side = "") => LISTS.filter((name) => name.startsWith(side)).flatMap((name) => listOf(name, rule));
const wordsOf = (rule, side) => labelsOf(rule, side).map((label) => labels[label]).join("\n");
const SIDES = { if: "antecedent", then: "consequent" };
const state = { rules: holdsUp.map((_, rule) => rule), matching: [], page: 0, by: null, descending: true };
const NO_FILTERS = { words: [], onlySound: false, item: null, area: null, dot: null };
const filters = { ...NO_FILTERS };
let scatter = null;

function matchesControls(rule) {
  if (filters.onlySound && !holdsUp[rule]) return false;
  if (filters.item !== null && !labelsOf(rule).includes(filters.item)) return false;
  const text = filters.words.length ? wordsOf(rule).toLowerCase() : "";
  return filters.words.every((word) => text.includes(word));
}

function matchesChart(rule) {
  const isInside = ([name, ends]) => Math.min(...ends) <= columns[name][rule] && columns[name][rule] <= Math.max(...ends);
  return filters.dot !== null ? rule === filters.dot : Object.entries(filters.area ?? {}).every(isInside);
}

function narrow(changes) {
  Object.assign(filters, changes);
  const kept = state.rules.filter(matchesControls);
  state.matching = kept.filter(matchesChart);
  showPage(0);
  if (scatter && !("area" in changes || "dot" in changes)) {
    const ids = new Set(kept);
    scatter.data("rules", data.scatter.datasets.rules.filter((row) => ids.has(row.id))).runAsync();
  }
}

function reset() {
  byId("search").value = "";
  byId("only-sound").checked = false;
  scatter?.signal("area_x", [0, 0]).signal("area_y", [0, 0]);
  Object.assign(filters, NO_FILTERS);
  narrow({});
}

function sortKey(name) {
  if (name in SIDES) return (rule) => wordsOf(rule, SIDES[name]);
  if (name === "holds up") return (rule) => holdsUp[rule];
  const unbounded = { inf: Number.MAX_VALUE, "-inf": -Number.MAX_VALUE, nan: -Number.MAX_VALUE };
  return (rule) => unbounded[columns[name][rule]] ?? columns[name][rule];
}

function sortBy(name) {
  const startsLow = name in SIDES || data.smallerIsBetter.includes(name);
  state.descending = state.by === name ? !state.descending : !startsLow;
  state.by = name;
  const keys = holdsUp.map((_, rule) => rule).map(sortKey(name));
  const compare = name in SIDES ? collator.compare : (a, b) => a - b;
  state.rules.sort((a, b) => (state.descending ? -1 : 1) * compare(keys[a], keys[b]) || a - b);
  for (const cell of byId("head").children) {
    cell.ariaSort = cell.dataset.name !== name ? null : state.descending ? "descending" : "ascending";
  }
  narrow({ dot: filters.dot });
}

function sideChips(rule, side) {
  return [
    ...listOf(side, rule).map((label) => chip(label)),
    ...listOf(`${side}_not`, rule).map((label) => chip(label, "not ")),
    ...listOf(`${side}_any`, rule).flatMap((label, at) => [at ? "or " : "", chip(label)]),
  ];
}

function cell(tag, name, ...children) {
  const made = element(tag, {}, ...children);
  made.dataset.name = name;
  return made;
}

function tableRow(rule) {
  return element(
    "tr",
    {},
    ...Object.entries(SIDES).map(([name, side]) => cell("td", name, ...sideChips(rule, side))),
    ...Object.keys(texts).map((name) => cell("td", name, texts[name][rule])),
    cell("td", "holds up", ...(holdsUp[rule] ? ["\u2713"] : [])),
  );
}

function showPage(page) {
  const total = state.matching.length;
  const [start, stop] = [page * ROWS_PER_PAGE, Math.min(total, (page + 1) * ROWS_PER_PAGE)];
  state.page = page;
  byId("rows").replaceChildren(...state.matching.slice(start, stop).map(tableRow));
  const about = filters.item === null ? "" : ` with ${labels[filters.item]}`;
  byId("status").textContent = total ? `${whole(start + 1)} to ${whole(stop)} of ${whole(total)} rules${about}` : `No rule${about} matches.`;
  byId("previous").disabled = page === 0;
  byId("next").disabled = stop === total;
}

// The same CSV as `basketry rules` writes: a list is a JSON array, which no spreadsheet runs.
function exportCsv() {
  const spell = (label) => (data.labelsAreNumbers ? labels[label] : JSON.stringify(labels[label]));
  const field = (value) => (Array.isArray(value) ? `"[${value.map(spell).join(", ").replaceAll('"', '""')}]"` : value);
  const lines = state.matching.map((rule) => Object.values(columns).map((column) => field(column[rule])));
  const text = [Object.keys(columns), ...lines].map((line) => `${line.join(",")}\n`).join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" })); // the mark tells Excel it is UTF-8
  element("a", { href, download: "rules.csv" }).click();
}

function setUpTable() {
  for (const name of [...Object.keys(SIDES), ...Object.keys(texts), "holds up"]) {
    const button = element("button", { type: "button", onclick: () => sortBy(name) }, name.replaceAll("_", " "));
    byId("head").append(cell("th", name, button));
  }
  byId("selection").textContent = data.selection;
  byId("search").oninput = ({ target }) => narrow({ words: target.value.toLowerCase().split(/\s+/).filter(Boolean) });
  byId("only-sound").onchange = ({ target }) => narrow({ onlySound: target.checked });
  byId("previous").onclick = () => showPage(state.page - 1);
  byId("next").onclick = () => showPage(state.page + 1);
  byId("reset").onclick = reset;
  byId("export").onclick = exportCsv;
  sortBy(data.sortedBy);
}

// The charts

const views = new Map();

async function draw(id, spec, renderer = "svg") {
  const holder = byId(id);
  if (!holder.clientWidth) return null;
  views.get(id)?.finalize();
  const width = Math.min(id === "graph" ? 860 : Infinity, Math.max(holder.clientWidth - 2, NARROWEST[id] ?? 0));
  const fitted = spec.width.step ? spec : { ...spec, width, autosize: { type: "fit-x", contains: "padding" } };
  views.set(id, await window.vegaEmbed(holder, fitted, { actions: false, renderer, mode: "vega-lite" }));
  return views.get(id).view;
}

async function drawScatter() {
  const layer = { ...data.scatter.layer[0], params: [{ name: "area", select: "interval" }] };
  scatter = await draw("scatter", { ...data.scatter, layer: [layer] }, "canvas");
  scatter?.addSignalListener("area", (_, area) => narrow({ area, dot: null }));
  scatter?.addEventListener("click", (_, mark) => narrow({ dot: mark?.datum?.id ?? null }));
}

async function drawCharts() {
  for (const [id, spec] of Object.entries(data.charts)) await draw(id, spec);
  await drawScatter();
  document.body.dataset.drawn = "yes";
}

setUpItems();
setUpTable();
await drawCharts();

let drawnWidth = innerWidth;
let timer;
addEventListener("resize", () => {
  clearTimeout(timer);
  if (innerWidth === drawnWidth) return; // phones change their height on every scroll
  timer = setTimeout(async () => {
    drawnWidth = innerWidth;
    await drawCharts();
    Object.assign(filters, { area: null, dot: null });
    narrow({});
  }, 200);
});

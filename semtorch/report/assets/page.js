// The table of words, and the section of the word that is open.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const periods = data.periods.map((period) => period.name);
const whole = (value) => (value === null ? "–" : value.toLocaleString("en"));
const quiet = (...parts) => html("p", { class: "quiet" }, parts);
const fold = (text) => text.normalize("NFKC").toLowerCase().trim().replace(/[\s-]+/g, "_");
const PAGE = 100;

function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, index) => Object.fromEntries(names.map((name) => [name, columns[name][index]])));
}

const words = rowsOf(data.table);
const when = (row) => row.change_point ?? (data.ordered ? row.shape : row.peak_period);
const writeQ = (q) => (q === null ? "–" : q < 0.001 ? "<.001" : q.toFixed(3).replace(/^0/, ""));
const COLUMNS = [
  { title: "Word", value: (row) => row.word },
  { title: "Change", value: (row) => row.change, text: (row) => row.change?.toFixed(2) ?? "–", number: true, falling: true },
  { title: "q", value: (row) => row.q_value, text: (row) => writeQ(row.q_value), number: true },
  periods.length > 2 && {
    title: data.ordered ? "When" : "Stands out",
    value: (row) => (row.change_point === null ? when(row) : String(periods.indexOf(row.change_point)).padStart(4, "0")),
    text: (row) => when(row) ?? "",
  },
  { title: "Uses", value: (row) => row.count, text: (row) => whole(row.count), number: true, falling: true },
].filter(Boolean);
const state = { sorted: words, column: null, falling: false, shown: PAGE, open: null };

function sortBy(column) {
  state.falling = state.column === column ? !state.falling : Boolean(column.falling);
  state.column = column;
  const keyed = words.map((row) => [column.value(row), row]), sign = state.falling ? -1 : 1;
  keyed.sort(([a], [b]) => (a === null) - (b === null) || sign * (a < b ? -1 : a > b ? 1 : 0));
  state.sorted = keyed.map(([, row]) => row);
  COLUMNS.forEach((other) => other.cell.setAttribute("aria-sort", other !== column ? "none" : state.falling ? "descending" : "ascending"));
  showList(PAGE);
}

function showList(shown) {
  const query = fold(byId("search").value);
  const matches = query ? state.sorted.filter((row) => (row.folded ??= fold(row.word)).includes(query)) : state.sorted;
  const found = query ? [...matches.filter((row) => row.folded === query), ...matches.filter((row) => row.folded !== query)] : matches;
  Object.assign(state, { shown, found });
  byId("table").tBodies[0].replaceChildren(...found.slice(0, shown).map((row) => {
    const name = html("button", { type: "button", class: row.key in data.words ? "detailed" : "" }, row.word);
    const line = html("tr", { class: row === state.open ? "open" : "" },
      html("td", {}, name, row.flags && html("span", { class: "flag", title: row.flags }, " ⚑")),
      COLUMNS.slice(1).map((column) => html("td", { class: column.number ? "number" : "" }, column.text(row))));
    line.addEventListener("click", () => choose(row));
    return line;
  }));
  byId("count").textContent = found.length ? `${whole(Math.min(shown, found.length))} of ${whole(found.length)} words. Blue ones have charts, and ⚑ is a warning.` : "No scored word matches.";
  byId("more").hidden = found.length <= shown;
}

function choose(row) {
  history.replaceState(null, "", `#word=${encodeURIComponent(row.word)}`);
  openWord(row);
  byId("word").focus({ preventScroll: true });
  const top = byId("word").getBoundingClientRect().top;
  if (top < 0 || top > innerHeight / 2) byId("word").scrollIntoView();
}

function verdict(row) {
  if (row.change === null) return `It was not scored${row.note ? `: ${row.note}` : ""}.`;
  const score = `Its change is ${row.change.toFixed(2)}`;
  if (row.q_value === null) return `${score}. It was not tested against chance.`;
  if (row.q_value > 0.05) return `${score}, which could be chance (q ${writeQ(row.q_value)}).`;
  const { change_point: point, change_point_earliest: earliest, change_point_latest: latest, peak_period: peak } = row;
  const shapes = {
    step: periods.length > 2 ? `The change point is ${point}${earliest === latest ? "" : ` (it could be ${earliest} to ${latest})`}.` : "",
    drift: "It drifted, with no one date.",
    temporary: `The change came and went, and peaked in ${peak}.`,
  };
  return `${score}, and its usage differs by more than chance (q ${writeQ(row.q_value)}). ${shapes[row.shape] ?? (peak ? `${peak} stands out.` : "")}`;
}

function overTime(rows, width) {
  const first = periods[rows.findIndex((row) => row.model !== null)], resampled = rows.some((row) => row.distance !== null);
  const legend = resampled
    ? `Distance from its usage in ${first}, with 95% intervals. Grey is what chance alone gives.`
    : `Distance from its vector in ${first}. Without the texts there is no chance band.`;
  return [
    html("h3", {}, data.ordered ? "Change over time" : "Differences"),
    quiet(legend, rows.some((row) => row.change_point) && " The dashed line is the change point.", rows.some((row) => row.model === null) && " A gap has too few uses."),
    needsPooling(rows) && quiet("No period differs by itself, so the test pooled them. The thick line is the distance of its periods together from all the others, and the dotted line is what chance gives."),
    trajectoryChart(rows, periods, data.ordered, width),
    rows[0].uses !== null && [
      html("h3", {}, "Uses per million words"),
      barChart(rows.map((row) => row.per_million), rows.map((row) => `${whole(row.uses)} uses`), periods, width, "Uses per million words"),
    ],
  ];
}

function sentences(rows) {
  const side = (name, title) => html("div", { class: name }, html("h3", {}, title),
    rows.filter((row) => row.side === name).map((row) => html("blockquote", { dir: "auto" },
      row.left, html("mark", {}, row.match), row.right,
      html("cite", {}, [data.ordered && row.date ? row.date : row.period, row.document].join(" · ")))));
  return html("div", { class: "sides" }, side("before", data.ordered ? "Before" : "On one side"), side("after", data.ordered ? "After" : "On the other"));
}

function neighbours(lists) {
  const rows = lists.map(([period, near, gained, lost]) => html("tr", {}, html("th", { scope: "row" }, period), html("td", {},
    near.map((word, index) => [index > 0 && ", ", html("bdi", { class: gained.includes(index) ? "gained" : "" }, word)]),
    lost.length > 0 && html("span", { class: "lost" }, `lost: ${lost.join(", ")}`))));
  return [
    html("h3", {}, "Neighbours"),
    data.ordered && lists.length > 1 && quiet("Those in ", html("span", { class: "gained" }, "orange"), " were gained since the period before."),
    html("div", { class: lists.length > 20 ? "tall" : "" }, html("table", { class: "lists" }, html("tbody", {}, rows))),
  ];
}

function frames(rows) {
  const side = (status) => html("div", {}, html("h3", {}, `Frames ${status}`), html("table", {}, html("tbody", {},
    rows.filter((row) => row.status === status).map((row) => html("tr", {}, html("td", {}, row.frame),
      html("td", { class: "number" }, `${whole(row.before)} → ${whole(row.after)}`))))));
  return rows.length > 0 && [
    html("div", { class: "sides" }, side("lost"), side("gained")),
    quiet(`Counts among ${whole(rows[0].uses_before)} uses before and ${whole(rows[0].uses_after)} after. The star is the word.`),
  ];
}

function senses(rows, width) {
  return rows.map((row) => {
    const shares = periods.map((period) => row[`share_${period}`]), percent = shares.map((share) => `${Math.round(100 * share)}%`);
    return [
      html("h3", {}, `Sense ${row.sense}`, row.status && html("span", { class: "gained" }, ` · ${row.status}`)),
      barChart(shares, percent, periods, width, "Share of the uses"),
      row.example_1 && html("blockquote", {}, row.example_1, html("cite", {}, "typical")),
      row.earliest && html("blockquote", {}, row.earliest, html("cite", {}, "the earliest among the sampled uses")),
    ];
  });
}

function openWord(row) {
  state.open = row;
  const section = data.words[row.key], width = byId("word").clientWidth;
  byId("word").replaceChildren(html("div", {},
    html("h2", {}, row.word),
    html("p", {}, verdict(row)),
    row.flags && html("p", { class: "warning" }, `This may not be a change of meaning: ${row.flags}.`),
    section ? [
      overTime(rowsOf(section.trajectory), width),
      section.examples && sentences(rowsOf(section.examples)),
      section.frames && frames(rowsOf(section.frames)),
      section.senses && senses(rowsOf(section.senses), width),
      section.neighbours && neighbours(section.neighbours),
      section.path && [
        html("h3", {}, "Map"),
        quiet("The word in each period, and its neighbours then, in the same colour."),
        pathMap(rowsOf(section.path), data.ordered, width),
      ],
    ] : quiet("Only the words in blue have charts here. For this one, run evaluate.py with task=word, or with task=report and task.words.")));
  showList(state.shown);
}

function describeRun() {
  const { significant_words: significant, test_note: note, documents_left_out: leftOut } = data.summary;
  const scored = words.filter((row) => row.change !== null).length, kind = data.ordered ? "period" : "group";
  const tested = significant === null ? "none was tested against chance" : `${whole(significant)} differ by more than chance`;
  if (!data.ordered) document.title = byId("title").textContent = "Words that differ";
  byId("summary").textContent = periods.length < 2 ? `With one ${kind} there is no change to score.`
    : `${periods.length} ${kind}s${data.ordered ? `, from ${periods[0]} to ${periods.at(-1)}` : ""}. Of ${whole(scored)} scored words, ${tested}.`;
  byId("summary").after(...[note, ...data.notes].filter(Boolean).map((text) => html("p", { class: "warning" }, text)));
  if (data.contextual) {
    byId("change-meaning").textContent = "The average distance between a word's uses before and after, as a transformer sees them. It is high for any word with many senses, so read it with q.";
  }
  const most = Math.max(...data.periods.map((period) => period.tokens), 1), cell = (tag, text) => html(tag, { class: "number" }, text);
  const lost = Object.entries(leftOut ?? {}).map(([reason, count]) => `${whole(count)} ${reason}`).join(", ");
  byId("corpus").append(html("div", { class: "tall" }, html("table", {},
    html("thead", {}, html("tr", {}, html("th", {}, data.ordered ? "Period" : "Group"), cell("th", "Documents"), cell("th", "Words"), html("td", { style: "width: 25%" }))),
    html("tbody", {}, data.periods.map((period) => html("tr", {}, html("td", {}, period.name), cell("td", whole(period.documents)), cell("td", whole(period.tokens)),
      html("td", {}, html("div", { class: "bar", style: `width: ${(100 * period.tokens) / most}%` }))))))),
  quiet(lost && `Documents left out: ${lost}.`));
  byId("methods").append(html("p", {}, data.methods));
}

describeRun();
byId("table").tHead.append(html("tr", {}, COLUMNS.map((column) => {
  column.cell = html("th", { scope: "col", class: column.number ? "number" : "" }, html("button", { type: "button" }, column.title));
  column.cell.addEventListener("click", () => sortBy(column));
  return column.cell;
})));
byId("search").addEventListener("input", () => showList(PAGE));
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && state.found.length > 0 && choose(state.found[0]));
byId("more").addEventListener("click", () => showList(state.shown + 5 * PAGE));
const linked = () => words.find((row) => row.word === new URLSearchParams(location.hash.slice(1)).get("word"));
let drawnAt = innerWidth;
addEventListener("hashchange", () => linked() && choose(linked()));
addEventListener("resize", () => drawnAt !== innerWidth && (drawnAt = innerWidth) && state.open && openWord(state.open));
if (words.length) openWord(linked() ?? words[0]);
else byId("words").style.display = "none";

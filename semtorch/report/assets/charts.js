// Elements and charts. Text from the corpus only ever becomes text nodes.
const EARLY = [11, 92, 173], LATE = [184, 74, 0];

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false));
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const shade = (share) => `rgb(${EARLY.map((value, index) => Math.round(value + share * (LATE[index] - value)))})`;
const textWidth = (text) => [...text].reduce((sum, character) => sum + (character < "\u2e80" ? 6.8 : 12.5), 0);
const brief = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most / 3));
  return power * [1, 2, 5, 10].find((factor) => most / (factor * power) <= 5);
}

// Axes for values from 0 up, with a slot for each period.
function frame(width, height, periods, values, label) {
  const most = Math.max(...values.filter((value) => value !== null), 0.001), step = roundStep(most);
  const top = height < 150 ? Math.ceil(most / step) * step : most * 1.05, left = 44, slot = (width - left - 10) / periods.length;
  const x = (index) => left + slot * (index + 0.5), y = (value) => 8 + (height - 30) * (1 - value / top);
  const chart = svg("svg", { width, height, role: "img", "aria-label": label });
  for (let value = 0; value < top * 1.001; value += height < 150 ? top : step) {
    chart.append(
      svg("line", { x1: left, x2: width - 10, y1: y(value), y2: y(value), stroke: "#e6eaee" }),
      svg("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, brief(value)));
  }
  const widest = Math.max(...periods.map(textWidth)), every = Math.ceil((widest + 14) / slot);
  periods.forEach((name, index) => {
    if (index % every === 0 && x(index) + widest / 2 <= width) {
      chart.append(svg("text", { x: x(index), y: height - 5, "text-anchor": "middle" }, name));
    }
  });
  return { chart, x, y, slot };
}

// A significant word may have no period that differs by itself. The chart then shows the periods that the test pooled.
const needsPooling = (rows) => rows.some((row) => row.pooled !== null) && !rows.some((row) => row.distance > (row.chance ?? Infinity));

function trajectoryChart(rows, periods, ordered, width) {
  const value = (row) => (rows.some((other) => other.distance !== null) ? row.distance : row.model);
  const reach = rows.flatMap((row) => [value(row), row.high, row.chance, ...(needsPooling(rows) ? [row.pooled, row.pooled_chance] : [])]);
  const { chart, x, y, slot } = frame(width, 240, periods, reach, "Distance from the first period");
  rows.forEach((row, index) => {
    const size = { width: slot, height: y(0) - y(row.chance), "shape-rendering": "crispEdges" };
    if (row.chance) chart.append(svg("rect", { x: x(index - 0.5), y: y(row.chance), ...size, fill: "#8a949e", opacity: 0.3 }));
  });
  rows.forEach((row, index) => {
    if (row.change_point) {
      const at = x(index - 0.5);
      chart.append(svg("line", { x1: at, x2: at, y1: 8, y2: y(0), stroke: shade(1), "stroke-width": 1.5, "stroke-dasharray": "5 4" }));
    }
    if (row.pooled !== null && needsPooling(rows)) {
      const level = (height, style) => svg("line", { x1: x(index - 0.5), x2: x(index + 0.5), y1: y(height), y2: y(height), stroke: shade(2), ...style });
      chart.append(level(row.pooled, { "stroke-width": 3 }));
      if (row.pooled_chance !== null) chart.append(level(row.pooled_chance, { "stroke-dasharray": "2 3" }));
    }
    if (value(row) === null) return;
    const line = (x2, y1, y2, thickness) => svg("line", { x1: x(index), x2, y1, y2, stroke: shade(0), "stroke-width": thickness });
    const next = rows[index + 1];
    if (ordered && next && value(next) !== null) chart.append(line(x(index + 1), y(value(row)), y(value(next)), 2));
    if (row.low !== null) chart.append(line(x(index), y(row.low), y(row.high), 1));
    const tip = `${periods[index]}: ${brief(value(row))}${row.chance ? `; chance up to ${brief(row.chance)}` : ""}`;
    chart.append(svg("circle", { cx: x(index), cy: y(value(row)), r: slot > 20 ? 4 : 2.2, fill: shade(0) }, svg("title", {}, tip)));
  });
  return chart;
}

function barChart(values, tips, periods, width, label) {
  const { chart, x, y, slot } = frame(width, 100, periods, values, label);
  values.forEach((value, index) => {
    const size = { width: slot * 0.7, height: y(0) - y(value) };
    chart.append(svg("rect", { x: x(index - 0.35), y: y(value), ...size, fill: "#7fa9d4" }, svg("title", {}, `${periods[index]}: ${tips[index]}`)));
  });
  return chart;
}

function pathMap(points, ordered, width) {
  const height = 400, own = points.filter((point) => point.on_path);
  const scale = (key, from, to) => {
    const values = points.map((point) => point[key]), least = Math.min(...values), span = Math.max(...values) - least || 1;
    return (point) => from + ((to - from) * (point[key] - least)) / span;
  };
  const x = scale("x", 45, width - 45), y = scale("y", height - 35, 35);
  const colour = (point) => shade(own.findIndex((other) => other.period === point.period) / Math.max(own.length - 1, 1));
  const chart = svg("svg", { width, height, role: "img", "aria-label": "The word's path among its neighbours" });
  if (ordered) {
    chart.append(svg("polyline", { points: own.map((point) => [x(point), y(point)]).join(" "), fill: "none", stroke: "#8a949e", "stroke-width": 1.5 }));
  }
  const taken = own.map((point) => [x(point), y(point), 5]);
  for (const point of points) {
    // Each label takes the nearest free place above or below its point. A neighbour with none is left out.
    const text = point.on_path ? point.period : point.word, half = textWidth(text) / 2 + 2;
    const middle = Math.min(Math.max(x(point), half), width - half);
    const isFree = (shift) => taken.every(([a, b, h]) => Math.abs(middle - a) > half + h || Math.abs(y(point) + shift - b) >= 13);
    const shift = [-13, 13, -26, 26, -39, 39].find((step) => isFree(step) && Math.abs(y(point) + step - height / 2) < height / 2 - 8);
    if (shift === undefined && !point.on_path) continue;
    const at = y(point) + (shift ?? -13);
    taken.push([middle, at, half]);
    if (Math.abs(shift) > 13) chart.prepend(svg("line", { x1: x(point), y1: y(point), x2: middle, y2: at, stroke: "#dde2e7" }));
    const style = `fill: ${colour(point)}; font-weight: ${point.on_path ? 700 : 400}; paint-order: stroke; stroke: #fff; stroke-width: 3px`;
    chart.append(
      svg("circle", { cx: x(point), cy: y(point), r: point.on_path ? 5 : 2, fill: colour(point) }),
      svg("text", { x: middle, y: at + 4, "text-anchor": "middle", style }, text));
  }
  return chart;
}

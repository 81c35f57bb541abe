// Draws each canvas from its data-chart attribute, which report/html.cpp writes from a LineChart or a BarChart.
"use strict";

// Okabe and Ito's palette for colour-blind readers. Series differ in dashes, markers and hatching too.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b87f00", "#56b4e9", "#444444"];
const DASHES = [[], [8, 4], [2, 3], [10, 3, 2, 3], [4, 4]];
const MARKERS = ["circle", "rect", "triangle", "rectRot", "crossRot", "star"];
const INK = "#1b1f24";
const UNITS = {
  bytes: [[2 ** 40, " TiB"], [2 ** 30, " GiB"], [2 ** 20, " MiB"], [1024, " KiB"], [1, " B"]],
  seconds: [[1, " s"], [1e-3, " ms"], [1e-6, " us"], [1e-9, " ns"]],
  plain: [[1, ""]],
};

const pick = (list, index) => list[index % list.length];
const isCeiling = (series) => series.name === "ceiling";
const valuesOf = (allSeries, key) => allSeries.flatMap((series) => series.points.map((point) => point[key]));
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

function inUnit(value, unit) {
  if (value === 0) return "0";
  const [scale, suffix] = UNITS[unit].find(([scale]) => Math.abs(value) >= scale * 0.9999) ?? UNITS[unit].at(-1);
  return Number((value / scale).toPrecision(4)) + suffix;
}

// Powers of two for sizes and counts that double, and otherwise powers of ten, with 2 and 5 between if there is room.
function logarithmicTicks(scale, base) {
  const first = Math.floor(Math.log(scale.min) / Math.log(base));
  const last = Math.ceil(Math.log(scale.max) / Math.log(base));
  const ticks = [];
  for (let power = first; power <= last; power++) {
    for (const factor of base === 10 && last - first < 4 ? [1, 2, 5] : [1]) ticks.push(factor * base ** power);
  }
  const inside = ticks.filter((value) => value >= scale.min * 0.9999 && value <= scale.max * 1.0001);
  return (inside.length > 1 ? inside : [scale.min, scale.max]).map((value) => ({value}));
}

function scaleFor(axis, base) {
  const scale = {
    title: {display: true, text: axis.title},
    ticks: {maxRotation: 0, autoSkipPadding: 14, callback: (value) => inUnit(value, axis.unit)},
  };
  if (!axis.logarithmic) return {...scale, type: "linear", beginAtZero: true};
  return {...scale, type: "logarithmic", afterBuildTicks: (built) => { built.ticks = logarithmicTicks(built, base); }};
}

function eachPoint(chart, draw) {
  chart.data.datasets.forEach((dataset, index) => {
    if (!chart.isDatasetVisible(index)) return;
    chart.getDatasetMeta(index).data.forEach((element, at) => draw(dataset.data[at], element, dataset));
  });
}

function stroke(context, colour, ...segments) {
  context.strokeStyle = colour;
  context.lineWidth = 1;
  context.beginPath();
  for (const [x1, y1, x2, y2] of segments) {
    context.moveTo(x1, y1);
    context.lineTo(x2, y2);
  }
  context.stroke();
}

const spreads = {
  id: "spreads",
  beforeDatasetsDraw(chart) {
    eachPoint(chart, (point, {x}, dataset) => {
      if (!(point.high > point.low)) return;
      const [low, high] = [point.low, point.high].map((value) => chart.scales.y.getPixelForValue(value));
      stroke(chart.ctx, dataset.borderColor, [x, low, x, high], [x - 4, low, x + 4, low], [x - 4, high, x + 4, high]);
    });
  },
};

// Each label takes the nearest free place above or below its point, with a line to it.
const marks = {
  id: "marks",
  afterDatasetsDraw(chart) {
    const {ctx: context, chartArea: area} = chart;
    const taken = [];
    context.save();
    context.font = "11px system-ui, sans-serif";
    context.textBaseline = "middle";
    eachPoint(chart, (point, {x, y}) => {
      if (!point.mark) return;
      const width = context.measureText(point.mark).width + 6;
      const left = Math.max(area.left, Math.min(x - width / 2, area.right - width));
      const isFree = (middle) => middle > area.top + 6 && middle < area.bottom - 6 &&
          taken.every((box) => Math.abs(box.middle - middle) > 14 || box.left > left + width || box.right < left);
      const middle = [-22, -38, -54, 22, 38, -70, 54].map((offset) => y + offset).find(isFree);
      if (middle === undefined) return;
      taken.push({left, right: left + width, middle, mark: point.mark});
      stroke(context, "#777", [x, y, x, middle]);
    });
    for (const {left, right, middle, mark} of taken) {
      context.fillStyle = "#fffffff0";
      context.fillRect(left, middle - 7, right - left, 14);
      context.fillStyle = INK;
      context.fillText(mark, left + 3, middle);
    }
    context.restore();
  },
};

function lineChart({x, y, series: given}) {
  const drawable = (point) => point.y !== null && (!x.logarithmic || point.x > 0) && (!y.logarithmic || point.y > 0);
  const series = given.map(({name, points}) => ({name, points: points.filter(drawable).sort((a, b) => a.x - b.x)}));
  const results = valuesOf(series.filter((one) => !isCeiling(one)), "y");
  // A ceiling far above the results would flatten them on a linear axis.
  const distant = most(valuesOf(series, "y")) > 5 * most(results) && least(results) > 0;
  const scales = {x: scaleFor(x, 2), y: scaleFor({...y, logarithmic: y.logarithmic || distant}, 10)};
  if (results.length > 0) {
    const everyX = valuesOf(series, "x");
    if (least(everyX) < most(everyX)) Object.assign(scales.x, {min: least(everyX), max: most(everyX)});
    const lows = valuesOf(series, "low").filter((low) => low > 0);
    const top = Math.max(most(valuesOf(series, "y")), most(valuesOf(series, "high")));
    if (scales.y.type === "linear") scales.y.grace = "5%";
    else Object.assign(scales.y, {min: least([...results, ...lows]) / 1.5, max: top * 1.5});
  }
  const datasets = series.map((one, index) => ({
    label: one.name,
    data: one.points,
    borderColor: isCeiling(one) ? INK : pick(COLOURS, index),
    backgroundColor: isCeiling(one) ? INK : pick(COLOURS, index),
    borderWidth: isCeiling(one) ? 1.25 : 2,
    borderDash: isCeiling(one) ? [12, 5] : pick(DASHES, index),
    pointStyle: isCeiling(one) ? "line" : pick(MARKERS, index),
    pointRadius: isCeiling(one) || one.points.length > 100 ? 0 : 3.5,
    clip: isCeiling(one) ? 0 : 6,
  }));
  const label = ({dataset, raw}) => `${dataset.label}: ${inUnit(raw.y, y.unit)}` + (raw.mark ? ` (${raw.mark})` : "");
  const tooltip = {callbacks: {label, title: ([{raw}]) => inUnit(raw.x, x.unit)}};
  const legend = {position: "bottom", labels: {usePointStyle: true, boxHeight: 8}};
  return {
    type: "line",
    data: {datasets},
    options: {scales, interaction: {mode: "nearest", intersect: false}, plugins: {tooltip, legend}},
    plugins: [spreads, marks],
  };
}

function hatching(index) {
  const tile = Object.assign(document.createElement("canvas"), {width: 8, height: 8});
  const context = tile.getContext("2d");
  context.fillStyle = pick(COLOURS, index);
  context.fillRect(0, 0, 8, 8);
  stroke(context, "#fff", ...pick([[], [[0, 8, 8, 0]], [[0, 4, 8, 4], [4, 0, 4, 8]], [[0, 0, 8, 8]]], index));
  return context.createPattern(tile, "repeat");
}

function barChart({value, labels, series}) {
  const datasets = series.map(({name, values}, index) => ({label: name, data: values, backgroundColor: hatching(index)}));
  // Chart.js clips a label that takes more than about half of the width.
  function shortened(index) {
    const room = Math.floor(this.chart.width / 15);
    return labels[index].length > room ? "…" + labels[index].slice(1 - room) : labels[index];
  }
  const scales = {
    x: {...scaleFor(value, 10), stacked: true},
    y: {stacked: true, grid: {display: false}, ticks: {autoSkip: false, callback: shortened}},
  };
  const tooltip = {callbacks: {label: ({dataset, raw}) => `${dataset.label}: ${inUnit(raw, value.unit)}`}};
  const legend = {display: series.length > 1, position: "bottom"};
  return {type: "bar", data: {labels, datasets}, options: {indexAxis: "y", scales, plugins: {tooltip, legend}}};
}

Object.assign(Chart.defaults, {animation: false, maintainAspectRatio: false, color: INK, devicePixelRatio: 2});
Chart.defaults.font.family = "system-ui, sans-serif";
for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
  const chart = JSON.parse(canvas.dataset.chart);
  const legendLines = Math.ceil(chart.series.length / Math.max(1, Math.floor(canvas.parentNode.clientWidth / 170)));
  canvas.parentNode.style.height = (chart.labels ? 70 + 22 * chart.labels.length : 310) + 22 * legendLines + "px";
  new Chart(canvas, chart.labels ? barChart(chart) : lineChart(chart));
}

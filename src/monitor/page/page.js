// Polls status.json and draws it. Text from the server goes into the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}
const quiet = (text) => text && element("p", "quiet", text);
const facts = (...texts) => element("p", "quiet facts", ...texts.map((text) => text && element("span", "", text)));

function shape(tag, attributes, text = "") {
  const made = document.createElementNS(byId("edges").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

// Text that has not changed is left alone, so that it can be selected.
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(share * 100)}%`;
const clock = (ms) => new Date(ms).toLocaleTimeString("en-GB");
const parts = (...texts) => texts.filter(Boolean).join(" · ");

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 100 ? 1 : 0)}\u00a0${["B", "KB", "MB", "GB", "TB"][power]}`;
}

function duration(ms) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (ms > 0 && ms < 500) return "<1s";
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)}m`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)}h` : `${Math.round(seconds / 86400)}d`;
}

function drawVerdict({ level, text, advice }, health, healthy) {
  byId("verdict").className = level;
  setText("verdict-text", text);
  setText("advice", advice);
  byId("health").className = healthy ? "good" : "bad";
  setText("health", health);
}

function drawFigures({ figures, components, time_ms }) {
  const lags = components.map((component) => component.lag.total).filter(Boolean);
  const behind = sum(lags, (lag) => lag.records);
  const oldest = behind > 0 ? `oldest ${duration(Math.max(...lags.map((lag) => lag.age_ms)))}` : "records";
  const lastCommit = figures.last_commit_ms ? `${duration(time_ms - figures.last_commit_ms)} ago` : "none yet";
  const tile = (name, value, note, level = "") =>
    element("div", "", element("dt", "quiet", name), element("dd", `value ${level}`, value), element("dd", "quiet", note));
  byId("figures").replaceChildren(
    tile("Reading", `${short(figures.record_rate)}/s`, `${size(figures.byte_rate)}/s`),
    lags.length > 0 ? tile("Lag", short(behind), oldest) : tile("Lag", "–", "not known"),
    tile("Last commit", lastCommit, `${short(figures.uncommitted)} waiting`),
    tile("Committed", short(figures.records), parts(count(figures.files, "file"), size(figures.stored_bytes))),
    tile("Rejected", short(figures.rejected), "in the dead letters", figures.rejected > 0 ? "behind" : ""),
    tile("Memory", size(figures.memory), `budget ${size(figures.memory_limit)}`));
}

function nodeOf(component, verdict) {
  const { name, kind, tasks, shares, threads, retries, rejects } = component;
  const blamed = name === verdict.bottleneck;
  const bar = element("div", "bar", ...Object.entries(shares).map(([doing, share]) => {
    const piece = element("span", doing);
    piece.style.width = percent(share);
    return piece;
  }));
  const place = element("p", "quiet place", component.place);
  place.title = component.place;
  return element("div", blamed ? `node bottleneck ${verdict.level}` : "node",
    element("h3", "", name, blamed && element("span", "mark", "bottleneck")),
    quiet(parts(kind, count(tasks, "task"))),
    place,
    element("p", "speed", `${short(component.rate)} records/s`),
    bar,
    facts(`working ${percent(shares.working)}`, shares.waiting >= 0.005 && `waiting ${percent(shares.waiting)}`),
    kind.endsWith("sink")
      ? facts(`${threads.writing.toFixed(1)} threads writing`,
        threads.compressing >= 0.05 && `${threads.compressing.toFixed(1)} compressing`)
      : facts(`back-pressure ${percent(shares.held_up)}`),
    facts(retries > 0 && `${short(retries)} retried`, rejects > 0 && `${short(rejects)} rejected`));
}

// An arrow between two boxes: to the right, or downwards in a narrow window.
function arrow(from, to, downwards) {
  const point = (along, across) => (downwards ? `${across},${along}` : `${along},${across}`);
  const sides = (box) => downwards
    ? [box.offsetTop, box.offsetTop + box.offsetHeight, box.offsetLeft + box.offsetWidth / 2]
    : [box.offsetLeft, box.offsetLeft + box.offsetWidth, box.offsetTop + box.offsetHeight / 2];
  const [, start, startMiddle] = sides(from);
  const [edge, , endMiddle] = sides(to);
  const end = edge - 2;
  const bend = (start + end - 8) / 2;
  return `M${point(start, startMiddle)} C${point(bend, startMiddle)} ${point(bend, endMiddle)} ` +
    `${point(end - 8, endMiddle)} L${point(end, endMiddle)} ` +
    `M${point(end - 6, endMiddle - 5)} L${point(end, endMiddle)} L${point(end - 6, endMiddle + 5)}`;
}

function drawGraph({ components, verdict }) {
  const placed = new Map();
  const stages = [];
  for (const component of components) {
    const depth = Math.max(-1, ...component.inputs.map((input) => placed.get(input).depth)) + 1;
    const node = nodeOf(component, verdict);
    placed.set(component.name, { depth, node, component });
    (stages[depth] ??= element("div", "stage")).append(node);
  }
  byId("stages").replaceChildren(...stages);
  const downwards = getComputedStyle(byId("stages")).flexDirection === "column";
  const busy = ({ shares }) => shares.working + shares.waiting + shares.held_up > 0.5;
  byId("edges").replaceChildren(...components.flatMap((component) => component.inputs.map((input) => {
    const from = placed.get(input);
    const pressed = from.component.shares.held_up > 0.5 && busy(component);
    return shape("path", { class: pressed ? "held_up" : "", d: arrow(from.node, placed.get(component.name).node, downwards) });
  })));
}

// Each point is a time and then one value for each class in `series`.
function drawChart(id, status, points, series, otherwise) {
  const chart = byId(id);
  const { width, height } = chart.getBoundingClientRect();
  if (points.length < 2) {
    return chart.replaceChildren(shape("text", { x: width / 2, y: height / 2, "text-anchor": "middle" }, otherwise));
  }
  const [left, top, bottom] = [42, 8, height - 18];
  const start = Math.min(points[0][0], status.time_ms - 30000);
  const most = Math.max(2, ...points.map((point) => point[1]));
  const unit = 10 ** Math.floor(Math.log10(most));
  const ceiling = unit * [1, 1.5, 2, 3, 4, 6, 8, 10].find((step) => step * unit >= most);
  const x = (time) => left + ((width - left) * (time - start)) / (status.time_ms - start);
  const y = (value) => bottom - ((bottom - top) * value) / ceiling;
  const lineOf = (column) => points.map((point) => `${x(point[0])},${y(point[column] ?? 0)}`);
  chart.replaceChildren(
    ...[0, ceiling / 2, ceiling].flatMap((value) => [
      shape("line", { x1: left, x2: width, y1: y(value), y2: y(value) }),
      shape("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, short(value))]),
    shape("text", { x: left, y: height - 3 }, clock(start)),
    shape("text", { x: width, y: height - 3, "text-anchor": "end" }, clock(status.time_ms)),
    ...series.flatMap((name, index) => [
      shape("polygon", { class: name, points: [...lineOf(index + 1), ...lineOf(index + 2).reverse()].join(" ") }),
      shape("polyline", { class: name, points: lineOf(index + 1).join(" ") })]));
}

// Sources are asked at different times, so each one's last answer stands until its next.
function totalLag(components) {
  const answers = components.flatMap(({ name, lag }) => lag.history.map((point) => [name, point]));
  const latest = new Map();
  return answers.sort((a, b) => a[1][0] - b[1][0]).map(([name, point]) => {
    const all = [...latest.set(name, point).values()];
    return [point[0], sum(all, (each) => each[1]), sum(all, (each) => each[2])];
  });
}

// A list that has not changed is left alone, so that its text can be selected.
const drawnLists = new Map();
function drawList(id, items, otherwise, rowOf) {
  const key = JSON.stringify(items);
  if (drawnLists.get(id) === key) return;
  drawnLists.set(id, key);
  const rows = items.map((item) => element("div", "row", ...rowOf(item)));
  byId(id).replaceChildren(...(rows.length > 0 ? rows : [quiet(otherwise)]));
}

function drawLists({ components, files, errors, rejects }) {
  const splits = components.flatMap(({ name, lag }) => (lag.error ? [{ name, error: lag.error }] : lag.splits));
  drawList("splits", splits, "", (split) => split.error
    ? [element("div", "quiet", `The lag of '${split.name}' is not known: ${split.error}`)]
    : [quiet(split.name), quiet(`${short(split.records)} behind, oldest ${duration(split.age_ms)}`)]);
  drawList("files", files, "None published yet.", (file) => [
    element("code", "", file.name),
    quiet(parts(clock(file.time_ms), file.sink, count(file.records, "record"), size(file.bytes)))]);
  drawList("errors", errors, "None.", (error) => [
    element("p", "", error.message),
    quiet(parts(clock(error.time_ms), error.repeats > 1 && count(error.repeats, "time")))]);
  drawList("rejects", rejects, "None.", (reject) => [
    element("p", "", reject.reason),
    quiet(parts(clock(reject.time_ms), reject.component, reject.place)),
    element("pre", "", reject.record)]);
}

function draw(status) {
  document.title = `${status.topology} · Outfall`;
  setText("topology", status.topology);
  setText("process", parts(status.host, `up ${duration(status.time_ms - status.started_ms)}`));
  drawVerdict(status.verdict, status.healthy ? "healthy" : "unhealthy", status.healthy);
  setText("replays", status.figures.replays > 0 ? count(status.figures.replays, "replay") : "");
  drawFigures(status);
  drawGraph(status);
  drawChart("lag-chart", status, totalLag(status.components), ["uncommitted", "unread"], "The sources have told no lag yet.");
  drawChart("rate-chart", status, status.rates, ["rate"], "Measuring…");
  drawLists(status);
}

let shown = null;
async function poll() {
  if (!document.hidden || !shown) {
    const status = await fetch("status.json", { signal: AbortSignal.timeout(10000) })
      .then((reply) => reply.json()).catch(() => null);
    document.querySelector("main").classList.toggle("stale", !status);
    if (status) {
      draw((shown = status));
    } else {
      const advice = shown ? `What is below is from ${clock(shown.time_ms)}.` : "";
      drawVerdict({ level: "bad", text: "No answer: the process has ended, or is out of reach.", advice }, "no answer", false);
    }
  }
  setTimeout(poll, 1000);
}
poll();

// The demo page's controls. Names come from users' data, so they reach the page only as textContent.

import { latency } from "../points.js";
import { Model } from "../qlsearch.js";
import { drawInput, drawSite } from "./plot.js";
import { bundledInputs, pickedInputs } from "./replay.js";

const BUNDLE = "../";
const TRAIL = 8;
const STEP_MS = 500;

const element = (id) => document.getElementById(id);
const duration = (ms) => (ms < 1 ? `${Number((1000 * ms).toPrecision(3))} µs` : `${Number(ms.toPrecision(3))} ms`);
const percent = (share) => `${(100 * share).toFixed(1)}%`;

let model;
let items = [];
let player = null;

function say(text, failed = false) {
  element("status").textContent = text;
  element("status").classList.toggle("failed", failed);
}

/** Makes a handler whose failure shows on the page. */
const reporting = (action) => () => action().catch((error) => say(error.message ?? "LiteRT.js did not load.", true));

/** Fills a <dl>, leaving out the facts that this model or input lacks. */
function list(id, facts) {
  const cell = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
  const known = Object.entries(facts).filter(([, value]) => value != null);
  element(id).replaceChildren(...known.flatMap(([name, value]) => [cell("dt", name), cell("dd", value)]));
}

async function applyBudget() {
  const points = model.manifest.operating_points;
  const latencies = (statistic) => points.map((point, index) => latency(point.shares, model.pathMs[index], statistic));
  const slow = latencies("p95");
  // Logarithmic, from a budget that no point meets to one that all do.
  const [low, high] = [0.8 * Math.min(...slow), 1.25 * Math.max(...slow)];
  const budgetMs = low * (high / low) ** (element("budget").valueAsNumber / 100);
  const point = await model.configure({ budgetMs });
  const index = points.indexOf(point);
  const error = point.calibration_error;
  element("budget-ms").textContent = duration(budgetMs);
  list("point", {
    "Operating point": `${index + 1} of ${points.length}`,
    "Meets the budget": slow[index] <= budgetMs ? "yes" : "no; it is the nearest",
    "Keeps accuracy": point.keeps_accuracy ? "yes" : "no",
    "Mean here": duration(latencies("mean")[index]),
    "95th percentile": duration(slow[index]),
    "Calibration error": model.manifest.places ? `${error.toFixed(2)} m` : percent(error),
  });
  await show();
}

async function outcome({ input, position, label }) {
  const answer = await model.predict(input);
  const estimate = answer?.position?.map((value, axis) => value - model.manifest.origin[axis]);
  return { answer, estimate, truth: position, label };
}

async function show() {
  const { manifest } = model;
  const step = element("step").valueAsNumber;
  const trail = [];
  for (const item of items.slice(Math.max(0, step + 1 - TRAIL), step + 1)) trail.push(await outcome(item));
  if (manifest.places) drawSite(element("plot"), manifest.places, trail);
  else drawInput(element("plot"), manifest, items[step].input);
  element("step-name").textContent = `${manifest.features ? "Scan" : "Input"} ${step + 1} of ${items.length}`;
  const { answer, estimate, truth, label } = trail.at(-1);
  if (answer === null) return list("answer", { Answer: "No fix: no known AP was heard" });
  const { exit, context } = manifest.paths[answer.path];
  list("answer", {
    Answer: estimate ? `${answer.position.map((value) => value.toFixed(1)).join(", ")} m` : answer.label,
    Truth: estimate ? null : label,
    Error: estimate && truth ? `${Math.hypot(estimate[0] - truth[0], estimate[1] - truth[1]).toFixed(1)} m` : null,
    Building: answer.building,
    Floor: answer.floor,
    Confidence: percent(answer.confidence),
    Context: manifest.contexts[context],
    "Answered by": exit === null ? "the full network" : `exit ${exit + 1}`,
  });
}

function replay(inputs) {
  items = inputs.items;
  Object.assign(element("step"), { max: items.length - 1, value: 0 });
  say(`Replaying ${inputs.source}. Times were measured in this browser.`);
  return show();
}

function togglePlay() {
  const advance = () => {
    element("step").value = (element("step").valueAsNumber + 1) % items.length;
    return show();
  };
  clearInterval(player);
  player = player === null ? setInterval(reporting(advance), STEP_MS) : null;
  element("play").textContent = player === null ? "Play" : "Pause";
}

async function replayPicked() {
  const files = [...element("file").files];
  if (files.length > 0) await replay(await pickedInputs(model, files));
}

async function start() {
  model = await Model.load(BUNDLE);
  await model.configure();
  const { features, places } = model.manifest;
  element("legend").hidden = !places;
  element("file-kind").textContent = features ? "Your own scans (JSON, like samples.json)" : "Your own images";
  element("file").accept = features ? ".json" : "image/*";
  await replay(await bundledInputs(model, BUNDLE));
  await applyBudget();
  element("budget").addEventListener("input", reporting(applyBudget));
  element("step").addEventListener("input", reporting(show));
  element("file").addEventListener("change", reporting(replayPicked));
  element("play").addEventListener("click", togglePlay);
  document.querySelector("main").hidden = false;
}

reporting(start)();

// Runs a qlsearch bundle.
//
//   const model = await Model.load("bundle/");
//   await model.configure({ budgetMs: 30 });
//   const answer = await model.predictScan({ "AA:BB:CC:00:11:22": -61 }); // null if no known AP was heard

import { imageInput } from "./image.js";
import { featureKey } from "./names.js";
import { INFER_CONTEXT, choosePoint, controls, timingPlan } from "./points.js";
import { Runner, fetched } from "./runner.js";

const FORMAT_VERSION = 1;

export class Model {
  /** Milliseconds by operating point and path. `configure` measures them unless they are set. */
  pathMs = null;
  #columns;
  #thresholds;

  /** `bundle` is the URL of the bundle's folder. Options: `wasm` (where LiteRT's files are served) and `threads`. */
  static async load(bundle, options = {}) {
    const folder = String(bundle).replace(/([^/])$/, "$1/");
    const manifest = await (await fetched(`${folder}manifest.json`)).json();
    if (manifest.format_version > FORMAT_VERSION) {
      throw new Error(`${bundle} has format ${manifest.format_version}; this code reads ${FORMAT_VERSION}.`);
    }
    return new Model(manifest, await Runner.load(`${folder}model.tflite`, options));
  }

  constructor(manifest, runner) {
    this.manifest = manifest;
    this.runner = runner;
    this.thresholds = manifest.thresholds;
    this.#columns = new Map(manifest.features?.map((name, column) => [featureKey(name), column]));
  }

  get thresholds() {
    return this.#thresholds;
  }

  set thresholds(thresholds) {
    const exits = this.manifest.thresholds.length;
    if (thresholds.length !== exits) throw new RangeError(`This model has ${exits} exit(s), not ${thresholds.length}.`);
    this.#thresholds = Object.freeze([...thresholds]);
  }

  /** Takes the best operating point for this device, and returns it. Only the first call times anything. */
  async configure({ budgetMs = null, budgetOn = "p95" } = {}) {
    if (this.pathMs === null) {
      const { feeds, slots } = timingPlan(this.manifest);
      const medians = (await this.runner.time(feeds)).map((times) => times.sort((a, b) => a - b)[times.length >> 1]);
      this.pathMs = slots.map((point) => point.map((slot) => (slot === null ? 0 : medians[slot])));
    }
    const points = this.manifest.operating_points;
    const point = points[choosePoint(points, this.pathMs, budgetMs, budgetOn)];
    this.thresholds = point.thresholds;
    return point;
  }

  /** dBm by BSSID, as an object or a Map. Unknown APs are ignored, as are readings that are not negative. */
  scanInput(scan) {
    if (this.#columns.size === 0) throw new TypeError("This model does not take scans.");
    const row = new Float32Array(this.manifest.features.length).fill(this.manifest.missing_value);
    for (const [name, dbm] of Symbol.iterator in scan ? scan : Object.entries(scan)) {
      const column = this.#columns.get(featureKey(name));
      if (column !== undefined && row[column] < dbm && dbm < 0) row[column] = dbm;
    }
    return row;
  }

  /** An ImageData of any size, brought to the model's shape as its training images were. */
  imageInput(image) {
    const { input_shape: shape, resize, channel_order: order } = this.manifest;
    const [height, width, channels = 1] = shape;
    if (![2, 3].includes(shape.length) || ![1, 3, 4].includes(channels)) {
      throw new TypeError("This model does not take images.");
    }
    return imageInput(image, [height, width, channels], resize, order);
  }

  async predictScan(scan, context = null) {
    return this.predict(this.scanInput(scan), context);
  }

  async predictImage(image, context = null) {
    return this.predict(this.imageInput(image), context);
  }

  /** {label, confidence, position, building, floor, path}, or null for no fix: the scan heard no known AP. */
  async predict(values, context = null) {
    const { manifest } = this;
    const size = manifest.input_shape.reduce((a, b) => a * b);
    if (values.length !== size) throw new RangeError(`The model takes ${size} values, not ${values.length}.`);
    if (context !== null && !manifest.contexts.includes(context)) {
      throw new RangeError(`Unknown context "${context}". This model has: ${manifest.contexts.join(", ") || "none"}.`);
    }
    const number = context === null ? INFER_CONTEXT : manifest.contexts.indexOf(context);
    const feed = { input: Float32Array.from(values), ...controls(manifest, this.#thresholds, number) };
    const { probabilities, exit, position, zone, valid } = await this.runner.run(feed);
    if (valid?.[0] === 0) return null;
    const best = probabilities.reduce((top, chance, index) => (chance > probabilities[top] ? index : top), 0);
    const { building = null, floor = null } = zone ? manifest.zones[zone[0]] : {};
    return {
      label: manifest.classes[best],
      confidence: probabilities[best],
      position: position ? manifest.origin.map((start, axis) => start + position[axis]) : null,
      building,
      floor,
      path: exit[0],
    };
  }

  close() {
    this.runner.close();
  }
}

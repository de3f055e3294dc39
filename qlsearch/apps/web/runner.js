// Runs and times a LiteRT file on the CPU, through LiteRT.js. A feed has a typed array for each input, by name.

import { Tensor, getGlobalLiteRtPromise, loadAndCompile, loadLiteRt } from "@litertjs/core";

const WARM_UP_MS = 100;

export async function fetched(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`Can't load ${url}: the server answered ${response.status}.`);
  return response;
}

/** Loads LiteRT's WebAssembly, unless the page already has. `wasm` is the folder that serves it. */
export function startLiteRt({ wasm = "node_modules/@litertjs/core/wasm/", threads = 1 } = {}) {
  return getGlobalLiteRtPromise() ?? loadLiteRt(String(wasm), { threads: threads > 1 });
}

export class Runner {
  static #isWarm = false;
  #model;

  static async load(url, options = {}) {
    const [bytes] = await Promise.all([fetched(url).then((file) => file.arrayBuffer()), startLiteRt(options)]);
    const cpuOptions = { numThreads: options.threads ?? 1 };
    return new Runner(await loadAndCompile(new Uint8Array(bytes), { accelerator: "wasm", cpuOptions }));
  }

  constructor(model) {
    this.#model = model;
  }

  /** A typed array for each output, by name. */
  run(feed) {
    return this.#withTensors(feed, async (inputs) => {
      const outputs = await this.#model.run(inputs);
      try {
        return Object.fromEntries(this.#model.getOutputDetails().map((d) => [d.name, outputs[d.index].toTypedArray()]));
      } finally {
        free(outputs);
      }
    });
  }

  /** Milliseconds a run for each feed, once a round. Feeds take turns, so that drift hits them alike. */
  async time(feeds, rounds = 21) {
    // Short blocks, so that few are interrupted; but a page that isn't cross-origin isolated has a coarse clock.
    const blockMs = Math.max(0.5, 20 * clockStep());
    // The first runs pack weights, and the browser optimises code only once it is hot.
    const warmUpMs = Runner.#isWarm ? 4 * blockMs : WARM_UP_MS;
    for (const feed of feeds) await this.#milliseconds(feed, warmUpMs, false);
    Runner.#isWarm = true;
    const times = feeds.map(() => []);
    for (let round = 0; round < rounds; round++) {
      for (const [index, feed] of feeds.entries()) {
        times[index].push(await this.#milliseconds(feed, blockMs, feeds.length > 1));
      }
    }
    return times;
  }

  close() {
    this.#model.delete();
  }

  #milliseconds(feed, blockMs, refillCache) {
    return this.#withTensors(feed, async (inputs) => {
      if (refillCache) free(await this.#model.run(inputs));
      const start = performance.now();
      for (let runs = 1; ; runs++) {
        free(await this.#model.run(inputs));
        const elapsed = performance.now() - start;
        if (elapsed >= blockMs) return elapsed / runs;
      }
    });
  }

  async #withTensors(feed, use) {
    const inputs = [];
    try {
      for (const { name, shape } of this.#model.getInputDetails()) inputs.push(new Tensor(feed[name], shape));
      return await use(inputs);
    } finally {
      free(inputs);
    }
  }
}

/** Tensors live in WebAssembly's memory, which no garbage collector frees. */
function free(tensors) {
  for (const tensor of tensors) tensor.delete();
}

function clockStep() {
  const step = () => {
    const start = performance.now();
    let now = start;
    while (now === start) now = performance.now();
    return now - start;
  };
  return Math.min(step(), step(), step());
}

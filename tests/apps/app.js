// Calls the helper as a page would. Evaluated in the page, with the same requests as kotlin/App.kt.
async (json) => {
  const request = JSON.parse(json);
  const { model } = window;
  const plain = (tensors) => Object.fromEntries(Object.entries(tensors).map(([name, values]) => [name, [...values]]));
  const calls = {
    async load({ bundle }) {
      const { Model } = await import("./helper/qlsearch.js");
      const loaded = await Model.load(bundle);
      model?.close();
      window.model = loaded;
      window.feeds = [];
      const time = loaded.runner.time.bind(loaded.runner);
      loaded.runner.time = (feeds) => time((window.feeds = feeds));
    },
    scan_input: ({ scan }) => [...model.scanInput(scan)],
    image_input: ({ rgba, width, height }) => [
      ...model.imageInput(new ImageData(Uint8ClampedArray.from(rgba), width, height)),
    ],
    set_thresholds: ({ thresholds }) => void (model.thresholds = thresholds),
    async predict({ values, context }) {
      const answer = await model.predict(values, context);
      return answer && ["label", "confidence", "position", "building", "floor", "path"].map((key) => answer[key]);
    },
    async configure({ path_ms, budget_ms, on }) {
      model.pathMs = path_ms ?? model.pathMs;
      const point = await model.configure({ budgetMs: budget_ms, budgetOn: on });
      const index = model.manifest.operating_points.indexOf(point);
      return { point: index, thresholds: model.thresholds, path_ms: model.pathMs };
    },
    timed_feeds: () => window.feeds.map(plain),
    async run({ input, thresholds, context }) {
      const { controls } = await import("./helper/points.js");
      const feed = { input: Float32Array.from(input), ...controls(model.manifest, thresholds, context) };
      return plain(await model.runner.run(feed));
    },
  };
  try {
    return JSON.stringify({ result: await calls[request.call](request) });
  } catch (error) {
    return JSON.stringify({ error: String(error) });
  }
};

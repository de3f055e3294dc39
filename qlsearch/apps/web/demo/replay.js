// The inputs to replay: each is {input, position, label}, with the position relative to the manifest's origin.

import { fetched } from "../runner.js";

/** The bundle's own samples if it has any, else its golden inputs. */
export async function bundledInputs(model, bundle) {
  const samples = model.manifest.features && (await fetch(`${bundle}samples.json`));
  if (samples?.ok) return { source: "samples.json", items: scansIn(model, await samples.text()) };
  const cases = await (await fetched(`${bundle}golden/cases.json`)).json();
  const read = async (name) => new Float32Array(await (await fetched(`${bundle}golden/${name}`)).arrayBuffer());
  const inputs = await Promise.all([...new Set(cases.map((entry) => entry.input))].map(read));
  return { source: "the golden inputs, which are synthetic", items: inputs.map((input) => ({ input })) };
}

export async function pickedInputs(model, files) {
  const read = async (file) =>
    model.manifest.features ? scansIn(model, await file.text()) : { input: model.imageInput(await pixelsOf(file)) };
  const items = (await Promise.all(files.map(read))).flat();
  return { source: files.map((file) => file.name).join(", "), items };
}

function scansIn(model, text) {
  const entries = JSON.parse(text);
  const isScan = (entry) => typeof entry?.scan === "object" && entry.scan !== null;
  if (!Array.isArray(entries) || entries.length === 0 || !entries.every(isScan)) {
    throw new Error('Expected a list such as [{"scan": {"aa:bb:cc:00:11:22": -61}, "position": [3.5, 12]}].');
  }
  return entries.map(({ scan, position, label }) => ({ input: model.scanInput(scan), position, label }));
}

async function pixelsOf(file) {
  const bitmap = await createImageBitmap(file, { colorSpaceConversion: "none" });
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
  canvas.drawImage(bitmap, 0, 0);
  return canvas.getImageData(0, 0, bitmap.width, bitmap.height);
}

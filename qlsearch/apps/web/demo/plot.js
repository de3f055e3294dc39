// Draws the site with the latest estimates or, for a model without coordinates, the input itself.

const MARGIN = 70;
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** `trail` holds {estimate, truth}, oldest first, relative to the origin. Either may be missing. */
export function drawSite(canvas, places, trail) {
  const pen = cleared(canvas);
  const [[left, right], [bottom, top]] = [0, 1].map((axis) => range(places.map((place) => place[axis])));
  const span = [Math.max(right - left, 1), Math.max(top - bottom, 1)];
  const scale = Math.min((canvas.width - 2 * MARGIN) / span[0], (canvas.height - 2 * MARGIN) / span[1]);
  const at = ([x, y]) => [
    canvas.width / 2 + (x - (left + right) / 2) * scale,
    canvas.height / 2 - (y - (bottom + top) / 2) * scale,
  ];
  const mark = (point, radius, name, paint) => {
    pen.fillStyle = pen.strokeStyle = colour(name);
    pen.beginPath();
    pen.arc(...at(point), radius, 0, 2 * Math.PI);
    pen[paint]();
  };
  pen.lineWidth = 4;
  for (const place of places) mark(place, 5, "place", "fill");
  for (const [index, { estimate, truth }] of trail.entries()) {
    pen.globalAlpha = index === trail.length - 1 ? 1 : (0.3 * (index + 1)) / trail.length;
    if (truth) mark(truth, 16, "truth", "stroke");
    if (truth && estimate) line(pen, at(truth), at(estimate));
    if (estimate) mark(estimate, 12, "estimate", "fill");
  }
  const metres = 10 ** Math.floor(Math.log10(canvas.width / 3 / scale));
  pen.globalAlpha = 1;
  pen.fillStyle = pen.strokeStyle = "#495057";
  pen.font = "26px system-ui";
  line(pen, [24, canvas.height - 24], [24 + metres * scale, canvas.height - 24]);
  pen.fillText(`${metres} m`, 36 + metres * scale, canvas.height - 16);
}

/** An image as it is; anything else as a square of grey levels. */
export function drawInput(canvas, manifest, input) {
  const side = Math.ceil(Math.sqrt(input.length));
  const [height, width, channels = 1] = manifest.input_shape.length > 1 ? manifest.input_shape : [side, side, 1];
  const sources = channels < 3 ? [0, 0, 0] : manifest.channel_order === "bgr" ? [2, 1, 0] : [0, 1, 2];
  const [low, high] = range(input);
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < input.length / channels; pixel++) {
    const levels = sources.map((channel) => (255 * (input[pixel * channels + channel] - low)) / (high - low || 1));
    image.data.set([...levels, 255], 4 * pixel);
  }
  const small = new OffscreenCanvas(width, height);
  small.getContext("2d").putImageData(image, 0, 0);
  const pen = cleared(canvas);
  const scale = Math.min(canvas.width / width, canvas.height / height);
  const [w, h] = [width * scale, height * scale];
  pen.imageSmoothingEnabled = false;
  pen.drawImage(small, (canvas.width - w) / 2, (canvas.height - h) / 2, w, h);
}

function cleared(canvas) {
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  return pen;
}

function line(pen, from, to) {
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  pen.stroke();
}

function range(values) {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

// From an image to the model's input: its channels, then bilinear resizing as in Keras.
// A canvas smooths an image as it shrinks it, so it would give other pixels than the model was trained on.

const f32 = Math.fround;

/** `image` is an ImageData, or any {data, width, height} with 1 to 4 interleaved channels. */
export function imageInput(image, [height, width, channels], rule, channelOrder) {
  const pixel = pixelReader(image, channels);
  const [rows, columns] = spans([image.height, image.width], [height, width], rule).map(taps);
  const order = channelOrder === "bgr" && channels > 1 ? [2, 1, 0, 3] : [0, 1, 2, 3];
  // Bytes stay whole numbers, as they did in training. A clamped array rounds halves to even, like numpy.
  const result = new (isBytes(image) ? Uint8ClampedArray : Float32Array)(height * width * channels);
  for (const row of rows) {
    const between = (x, channel) => mix(pixel(row.low, x, channel), pixel(row.high, x, channel), row.weight);
    for (const { at, low, high, weight } of columns) {
      for (let c = 0; c < channels; c++) {
        result[(row.at * width + at) * channels + c] = mix(between(low, order[c]), between(high, order[c]), weight);
      }
    }
  }
  return Float32Array.from(result);
}

const isBytes = ({ data }) => data instanceof Uint8ClampedArray || data instanceof Uint8Array;
const mix = (low, high, weight) => f32(low + f32(f32(high - low) * weight));

/** Reads the image as if it had the model's channels. */
function pixelReader(image, channels) {
  const { data, width, height } = image;
  const own = data?.length / (width * height);
  if (![1, 2, 3, 4].includes(own)) {
    throw new TypeError("An image is an ImageData, or {data, width, height} with 1 to 4 values for each pixel.");
  }
  const round = isBytes(image) ? (grey) => Math.floor(grey + 0.5) : f32;
  return (y, x, channel) => {
    const at = (y * width + x) * own;
    if (channel === 3) return own % 2 === 0 ? data[at + own - 1] : 255;
    if (own < 3) return data[at];
    if (channels > 1) return data[at + channel];
    return round((19595 * data[at] + 38470 * data[at + 1] + 7471 * data[at + 2]) / 65536); // Pillow's grey
  };
}

/** For each axis: `taken` source pixels from `start` become `length` pixels from `offset`. */
function spans(own, wanted, rule) {
  const shrink = Math.max(...own.map((size, axis) => f32(size / wanted[axis])));
  return own.map((size, axis) => {
    const whole = { start: 0, taken: size, offset: 0, length: wanted[axis] };
    if (rule === "crop") {
      const taken = Math.max(1, Math.min(size, Math.floor((own[1 - axis] * wanted[axis]) / wanted[1 - axis])));
      return { ...whole, start: Math.floor((size - taken) / 2), taken };
    }
    if (rule === "pad") {
      const exact = f32(size / shrink); // in float32, so that sizes round down exactly where TensorFlow's do
      const offset = Math.max(0, Math.floor(f32(wanted[axis] - exact) / 2));
      return { ...whole, offset, length: Math.max(1, Math.floor(exact)) };
    }
    return whole;
  });
}

/** For each pixel along an axis, the two source pixels that it lies between. */
function taps({ start, taken, offset, length }) {
  return Array.from({ length }, (_, index) => {
    const centre = Math.min(Math.max(((index + 0.5) * taken) / length - 0.5, 0), taken - 1);
    const below = Math.floor(centre);
    const above = Math.min(below + 1, taken - 1);
    return { at: offset + index, low: start + below, high: start + above, weight: f32(centre - below) };
  });
}

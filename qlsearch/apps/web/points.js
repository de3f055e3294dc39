// Forcing each path to time it, and choosing an operating point from those times.

export const INFER_CONTEXT = -1;

/** The file's inputs besides `input`. */
export function controls(manifest, thresholds, context = INFER_CONTEXT) {
  return {
    ...(thresholds.length > 0 && { thresholds: Float32Array.from(thresholds) }),
    ...(manifest.contexts.length > 0 && { context: Int32Array.of(context) }),
  };
}

/**
 * The thresholds and context that send any input down `path`, with the work that `thresholds` would cause.
 * At a threshold of 0 a head runs but never answers. A context of -2 - k runs the router and then takes branch k.
 */
function forcing(path, thresholds) {
  const forced = thresholds.map((threshold, exit) => (path.passed.includes(exit) && threshold >= 0 ? 0 : -1));
  if (path.exit !== null) forced[path.exit] = 1;
  return [forced, path.context === null ? INFER_CONTEXT : -2 - path.context];
}

/** The feeds to time and, by operating point and path, which of them gives its time. Null if it is never taken. */
export function timingPlan(manifest) {
  // Only the path decides the time, so any ordinary values do.
  const input = new Float32Array(manifest.input_shape.reduce((a, b) => a * b)).fill(manifest.features ? -70 : 1);
  const feeds = [];
  const numbers = new Map();
  const slots = manifest.operating_points.map(({ thresholds }) =>
    manifest.paths.map((path) => {
      if (path.exit !== null && thresholds[path.exit] < 0) return null;
      const forced = forcing(path, thresholds);
      const key = JSON.stringify(forced);
      if (!numbers.has(key)) {
        numbers.set(key, feeds.length);
        feeds.push({ input, ...controls(manifest, ...forced) });
      }
      return numbers.get(key);
    }),
  );
  return { feeds, slots };
}

/** The mean, the 95th percentile (p95) or the worst, over inputs that take the paths in these shares. */
export function latency(shares, pathMs, statistic) {
  if (statistic === "mean") return shares.reduce((sum, share, path) => sum + share * pathMs[path], 0);
  if (statistic === "worst") return Math.max(...pathMs); // any open path, even if no calibration input took it
  if (statistic !== "p95") throw new RangeError(`A budget is on mean, p95 or worst, not "${statistic}".`);
  const shareSlowerThan = (ms) => shares.reduce((sum, share, path) => (pathMs[path] > ms ? sum + share : sum), 0);
  return Math.min(...pathMs.filter((ms) => shareSlowerThan(ms) <= 0.05 + 1e-9));
}

/** Within the budget, the fastest that keeps accuracy, else the most accurate. If none is within it, the nearest. */
export function choosePoint(points, pathMs, budgetMs = null, budgetOn = "p95") {
  const rows = points.map((point, index) => ({
    index,
    point,
    mean: latency(point.shares, pathMs[index], "mean"),
    bounded: latency(point.shares, pathMs[index], budgetOn),
  }));
  const within = rows.filter((row) => budgetMs === null || row.bounded <= budgetMs);
  if (within.length === 0) return least(rows, (row) => row.bounded);
  const safe = within.filter((row) => row.point.keeps_accuracy);
  return safe.length > 0 ? least(safe, (row) => row.mean) : least(within, (row) => row.point.calibration_error);
}

/** Ties go to the lower mean, and then to the first. */
function least(rows, measure) {
  return [...rows].sort((a, b) => measure(a) - measure(b) || a.mean - b.mean)[0].index;
}

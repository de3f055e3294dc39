// Forcing each path to time it, and choosing an operating point from those times.
package qlsearch

internal const val INFER_CONTEXT = -1

/** What a budget bounds, over inputs. */
enum class Statistic { MEAN, P95, WORST }

/** The file's inputs besides `input`. */
internal data class Controls(val thresholds: List<Double>, val context: Int = INFER_CONTEXT)

/**
 * What sends any input down [path], with the work that [thresholds] would cause; null if they never take it.
 * At a threshold of 0 a head runs but never answers. A context of -2 - k runs the router and then takes branch k.
 */
internal fun forcing(path: PathInfo, thresholds: List<Double>): Controls? {
    if (path.exit != null && thresholds[path.exit] < 0) return null
    val forced = thresholds.mapIndexed { exit, threshold ->
        when {
            exit == path.exit -> 1.0
            exit in path.passed && threshold >= 0 -> 0.0
            else -> -1.0
        }
    }
    return Controls(forced, path.context?.let { -2 - it } ?: INFER_CONTEXT)
}

/** Over inputs that take the paths in these shares. */
fun latency(shares: List<Double>, pathMs: List<Double>, statistic: Statistic): Double = when (statistic) {
    Statistic.MEAN -> shares.indices.sumOf { shares[it] * pathMs[it] }
    Statistic.WORST -> pathMs.maxOf { it } // any path that is open, even if no calibration input took it
    Statistic.P95 ->
        pathMs.filter { ms -> shares.filterIndexed { path, _ -> pathMs[path] > ms }.sum() <= 0.05 + 1e-9 }.minOf { it }
}

/** Within the budget, the fastest that keeps accuracy, else the most accurate. If none is within it, the nearest. */
internal fun choosePoint(
    points: List<OperatingPoint>,
    pathMs: List<List<Double>>,
    budgetMs: Double?,
    budgetOn: Statistic,
): Int {
    val means = points.indices.map { latency(points[it].shares, pathMs[it], Statistic.MEAN) }
    val bounded = points.indices.map { latency(points[it].shares, pathMs[it], budgetOn) }
    val within = points.indices.filter { budgetMs == null || bounded[it] <= budgetMs }
    return within.filter { points[it].keepsAccuracy }.minByOrNull { means[it] }
        ?: within.minWithOrNull(compareBy({ points[it].calibrationError }, { means[it] }))
        ?: points.indices.sortedWith(compareBy({ bounded[it] }, { means[it] })).first()
}

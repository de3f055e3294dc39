package qlsearch

/** [path] says which of the manifest's paths answered. */
data class Answer(
    val label: String,
    val confidence: Float,
    val position: Position?,
    val building: String?,
    val floor: String?,
    val path: Int,
)

/** A qlsearch bundle, ready to answer. One instance serves one thread. */
class QlsearchModel(manifestJson: String, private val engine: Engine) : AutoCloseable {
    val manifest = BundleManifest(manifestJson)
    private val runner = Runner(manifest, engine)
    private val columns = manifest.features.withIndex().associate { featureKey(it.value) to it.index }

    var thresholds: List<Double> = manifest.thresholds
        set(value) {
            require(value.size == field.size) { "This model has ${field.size} exit(s), not ${value.size}." }
            field = value.toList()
        }

    /** Milliseconds by operating point and path. [configure] measures them unless they are set. */
    var pathMs: List<List<Double>>? = null

    /** Takes the best operating point for this device. Only the first call times anything. */
    fun configure(budgetMs: Double? = null, budgetOn: Statistic = Statistic.P95): OperatingPoint {
        val times = pathMs ?: timePaths().also { pathMs = it }
        val point = manifest.operatingPoints[choosePoint(manifest.operatingPoints, times, budgetMs, budgetOn)]
        thresholds = point.thresholds
        return point
    }

    /** dBm by BSSID, in any letter case. Unknown APs are ignored, as are readings that are not negative. */
    fun scanInput(scan: Map<String, Number>): FloatArray {
        val missing = checkNotNull(manifest.missingValue?.takeIf { columns.isNotEmpty() }) {
            "This model does not take scans."
        }
        val row = FloatArray(manifest.inputSize) { missing }
        for ((name, reading) in scan) {
            val column = columns[featureKey(name)] ?: continue
            val dbm = reading.toFloat()
            if (row[column] < dbm && dbm < 0) row[column] = dbm
        }
        return row
    }

    /** Pixels from Bitmap.getPixels, of any size, brought to the model's shape as its training images were. */
    fun imageInput(argb: IntArray, width: Int, height: Int): FloatArray = fitted(argb, width, height, manifest)

    fun predictScan(scan: Map<String, Number>, context: String? = null): Answer? = predict(scanInput(scan), context)

    fun predictImage(argb: IntArray, width: Int, height: Int, context: String? = null): Answer? =
        predict(imageInput(argb, width, height), context)

    /** Null means no fix: the scan heard no known AP. */
    fun predict(values: FloatArray, context: String? = null): Answer? {
        require(values.size == manifest.inputSize) { "The model takes ${manifest.inputSize} values, not ${values.size}." }
        require(context == null || context in manifest.contexts) {
            "Unknown context \"$context\". This model has: ${manifest.contexts.joinToString().ifEmpty { "none" }}."
        }
        runner.run(values, Controls(thresholds, context?.let(manifest.contexts::indexOf) ?: INFER_CONTEXT))
        val outputs = runner.outputs
        if (outputs["valid"]?.getInt(0) == 0) return null
        val chances = outputs.getValue("probabilities")
        val best = manifest.classes.indices.maxByOrNull { chances.getFloat(4 * it) } ?: 0
        val position = manifest.origin?.let { (x, y) ->
            outputs.getValue("position").let { Position(x + it.getFloat(0), y + it.getFloat(4)) }
        }
        val zone = outputs["zone"]?.let { manifest.zones[it.getInt(0)] }
        val path = outputs.getValue("exit").getInt(0)
        return Answer(manifest.classes[best], chances.getFloat(4 * best), position, zone?.building, zone?.floor, path)
    }

    override fun close() = engine.close()

    private fun timePaths(): List<List<Double>> {
        val plan = manifest.operatingPoints.map { point -> manifest.paths.map { forcing(it, point.thresholds) } }
        // Only the path decides the time, so any ordinary values do.
        val values = FloatArray(manifest.inputSize) { if (columns.isEmpty()) 1f else -70f }
        val medians = runner.time(values, plan.flatten().filterNotNull().distinct())
        return plan.map { paths -> paths.map { if (it == null) 0.0 else medians.getValue(it) } }
    }
}

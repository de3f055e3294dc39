package qlsearch

import org.json.JSONArray
import org.json.JSONObject

private const val FORMAT_VERSION = 1

/** In metres, on the plane of the survey's coordinates. */
data class Position(val x: Double, val y: Double)

data class Zone(val building: String?, val floor: String?)

/** One way through the network. [exit] is null at its end; [passed] are the exits before it. */
data class PathInfo(val exit: Int?, val passed: List<Int>, val context: Int?)

data class OperatingPoint(
    val thresholds: List<Double>,
    val shares: List<Double>,
    val calibrationError: Double,
    val keepsAccuracy: Boolean,
)

/** The parts of manifest.json that an app needs. */
class BundleManifest(text: String) {
    private val json = JSONObject(text).also {
        val version = it.getInt("format_version")
        require(version <= FORMAT_VERSION) { "The bundle has format $version; this code reads $FORMAT_VERSION." }
    }

    val inputShape = json.list("input_shape", JSONArray::getInt)
    val inputSize = inputShape.reduce(Int::times)
    val features = json.list("features", JSONArray::getString)
    val missingValue = json.orNull("missing_value", JSONObject::getDouble)?.toFloat()
    val resize = json.orNull("resize", JSONObject::getString)
    val channelOrder = json.orNull("channel_order", JSONObject::getString)
    val classes = json.list("classes", JSONArray::getString)
    val origin = json.orNull("origin", JSONObject::getJSONArray)?.let { Position(it.getDouble(0), it.getDouble(1)) }
    val contexts = json.list("contexts", JSONArray::getString)
    val thresholds = json.list("thresholds", JSONArray::getDouble)
    val zones = json.list("zones", JSONArray::getJSONObject).map {
        Zone(it.orNull("building", JSONObject::getString), it.orNull("floor", JSONObject::getString))
    }
    val paths = json.list("paths", JSONArray::getJSONObject).map {
        PathInfo(
            it.orNull("exit", JSONObject::getInt),
            it.list("passed", JSONArray::getInt),
            it.orNull("context", JSONObject::getInt),
        )
    }
    val operatingPoints = json.list("operating_points", JSONArray::getJSONObject).map {
        OperatingPoint(
            it.list("thresholds", JSONArray::getDouble),
            it.list("shares", JSONArray::getDouble),
            it.getDouble("calibration_error"),
            it.getBoolean("keeps_accuracy"),
        )
    }
}

// Android's optString gives the text "null" for a null.
private fun <T> JSONObject.orNull(key: String, read: JSONObject.(String) -> T): T? =
    if (isNull(key)) null else read(key)

private fun <T> JSONObject.list(key: String, item: JSONArray.(Int) -> T): List<T> =
    orNull(key, JSONObject::getJSONArray)?.let { array -> List(array.length()) { array.item(it) } }.orEmpty()

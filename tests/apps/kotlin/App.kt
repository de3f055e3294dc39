// Calls the helper as an app would: one JSON request a line in, one reply out.
import java.io.File
import org.json.JSONArray
import org.json.JSONObject
import qlsearch.LiteRtEngine
import qlsearch.QlsearchModel
import qlsearch.Statistic

private lateinit var model: QlsearchModel

private fun JSONArray.doubles() = List(length()) { getDouble(it) }

private fun FloatArray.json() = JSONArray(map(Float::toDouble))

private fun JSONObject.text(key: String) = if (isNull(key)) null else getString(key)

private fun serve(request: JSONObject): Any? = with(request) {
    when (getString("call")) {
        "load" -> {
            fun file(name: String) = File(getString("bundle"), name).readBytes()
            model = QlsearchModel(file("manifest.json").decodeToString(), LiteRtEngine(file("model.tflite")))
            null
        }
        "scan_input" -> getJSONObject("scan").let { scan ->
            model.scanInput(scan.keys().asSequence().associateWith { scan.getDouble(it) }).json()
        }
        "image_input" -> {
            val argb = getJSONArray("rgba").doubles().map(Double::toInt).chunked(4).map { (r, g, b, a) ->
                (a shl 24) or (r shl 16) or (g shl 8) or b
            }
            model.imageInput(argb.toIntArray(), getInt("width"), getInt("height")).json()
        }
        "set_thresholds" -> null.also { model.thresholds = getJSONArray("thresholds").doubles() }
        "predict" -> {
            val values = getJSONArray("values").doubles().map(Double::toFloat).toFloatArray()
            model.predict(values, text("context"))?.run {
                val place = position?.let { JSONArray(listOf(it.x, it.y)) }
                JSONArray(listOf(label, confidence.toDouble(), place, building, floor, path))
            }
        }
        "configure" -> {
            optJSONArray("path_ms")?.run { model.pathMs = List(length()) { getJSONArray(it).doubles() } }
            val point = model.configure(text("budget_ms")?.toDouble(), Statistic.valueOf(getString("on").uppercase()))
            JSONObject()
                .put("point", model.manifest.operatingPoints.indexOf(point))
                .put("thresholds", JSONArray(model.thresholds))
                .put("path_ms", JSONArray(model.pathMs))
        }
        else -> throw NotImplementedError(getString("call"))
    }
}

fun main() {
    for (line in generateSequence(::readlnOrNull)) {
        try {
            println(JSONObject().put("result", serve(JSONObject(line))))
        } catch (error: RuntimeException) {
            println(JSONObject().put("error", error.toString()))
        }
    }
}

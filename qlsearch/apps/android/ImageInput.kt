// From an image to the model's input: its channels, then bilinear resizing as in Keras.
// Bitmap's own scaling would give other pixels than the model was trained on.
package qlsearch

import kotlin.math.floor
import kotlin.math.max
import kotlin.math.min
import kotlin.math.round

private val RGBA_SHIFTS = intArrayOf(16, 8, 0, 24)
private val BGRA_SHIFTS = intArrayOf(0, 8, 16, 24)

/** The pixel [at] along an axis lies between two source pixels. */
private class Tap(val at: Int, val low: Int, val high: Int, val weight: Float)

internal fun fitted(argb: IntArray, width: Int, height: Int, manifest: BundleManifest): FloatArray {
    require(width > 0 && height > 0 && argb.size == width * height) {
        "A ${width}x$height image has ${width * height} pixels, not ${argb.size}."
    }
    val shape = manifest.inputShape.let { if (it.size == 2) it + 1 else it }
    check(shape.size == 3 && shape[2] in listOf(1, 3, 4)) { "This model does not take images." }
    val channels = shape[2]
    val shifts = if (manifest.channelOrder == "bgr") BGRA_SHIFTS else RGBA_SHIFTS
    val (rows, columns) = List(2) { axis -> taps(axis, listOf(height, width), shape, manifest.resize) }

    fun level(y: Int, x: Int, channel: Int): Float {
        val pixel = argb[y * width + x]
        return (if (channels == 1) grey(pixel) else byteAt(pixel, shifts[channel])).toFloat()
    }

    val result = FloatArray(manifest.inputSize)
    for (row in rows) for (column in columns) for (channel in 0 until channels) {
        val left = mix(level(row.low, column.low, channel), level(row.high, column.low, channel), row.weight)
        val right = mix(level(row.low, column.high, channel), level(row.high, column.high, channel), row.weight)
        // Whole numbers, as in training. This `round` takes halves to even, like numpy's.
        result[(row.at * shape[1] + column.at) * channels + channel] = round(mix(left, right, column.weight))
    }
    return result
}

private fun byteAt(pixel: Int, shift: Int) = (pixel shr shift) and 255

/** As Pillow computes it. */
private fun grey(pixel: Int) =
    (19595 * byteAt(pixel, 16) + 38470 * byteAt(pixel, 8) + 7471 * byteAt(pixel, 0) + 32768) shr 16

private fun mix(low: Float, high: Float, weight: Float) = low + (high - low) * weight

private fun taps(axis: Int, own: List<Int>, wanted: List<Int>, rule: String?): List<Tap> {
    val size = own[axis]
    return when (rule) {
        "crop" -> {
            val taken = (own[1 - axis] * wanted[axis] / wanted[1 - axis]).coerceIn(1, size)
            stretch(start = (size - taken) / 2, taken = taken, offset = 0, length = wanted[axis])
        }
        "pad" -> {
            // In Float, so that sizes round down exactly where TensorFlow's do.
            val exact = size / max(own[0].toFloat() / wanted[0], own[1].toFloat() / wanted[1])
            val offset = max(0, floor((wanted[axis] - exact) / 2).toInt())
            stretch(start = 0, taken = size, offset = offset, length = max(1, exact.toInt()))
        }
        else -> stretch(start = 0, taken = size, offset = 0, length = wanted[axis])
    }
}

/** [taken] source pixels from [start] become [length] pixels from [offset]. */
private fun stretch(start: Int, taken: Int, offset: Int, length: Int) = List(length) { index ->
    val centre = ((index + 0.5) * taken / length - 0.5).coerceIn(0.0, taken - 1.0)
    val below = centre.toInt()
    Tap(offset + index, start + below, start + min(below + 1, taken - 1), (centre - below).toFloat())
}

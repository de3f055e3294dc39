package qlsearch

import java.nio.Buffer

private const val ROUNDS = 21
private const val BLOCK_NANOS = 500_000L // short, so that few blocks are interrupted
private const val WARM_UP_NANOS = 20_000_000L // the first runs pack weights, and an idle phone's clock is low

/** Holds the file's tensors, and runs and times it. */
internal class Runner(manifest: BundleManifest, private val engine: Engine) {
    private val inputs = tensors(
        "input" to manifest.inputSize,
        "thresholds" to manifest.thresholds.size,
        "context" to if (manifest.contexts.isEmpty()) 0 else 1,
    )
    val outputs = tensors(
        "probabilities" to manifest.classes.size,
        "exit" to 1,
        "position" to if (manifest.origin == null) 0 else 2,
        "zone" to if (manifest.zones.isEmpty()) 0 else 1,
        "valid" to if (manifest.features.isEmpty()) 0 else 1,
    )

    // As Buffer, since older Android versions lack the ByteBuffer.rewind that newer compilers would link to.
    private val buffers: List<Buffer> = inputs.values + outputs.values

    fun run(values: FloatArray, controls: Controls) {
        feed(values, controls)
        invoke()
    }

    /** The median milliseconds of a run under each of [forced]. They take turns, so that drift hits them alike. */
    fun time(values: FloatArray, forced: List<Controls>): Map<Controls, Double> {
        for (controls in forced) milliseconds(values, controls, WARM_UP_NANOS)
        val rounds = List(ROUNDS) { forced.associateWith { milliseconds(values, it, BLOCK_NANOS) } }
        return forced.associateWith { controls -> rounds.map { it.getValue(controls) }.sorted()[ROUNDS / 2] }
    }

    private fun milliseconds(values: FloatArray, controls: Controls, blockNanos: Long): Double {
        run(values, controls) // brings this path's weights back into the cache
        val start = System.nanoTime()
        var runs = 0
        while (true) {
            invoke()
            runs++
            val elapsed = System.nanoTime() - start
            if (elapsed >= blockNanos) return elapsed / 1e6 / runs
        }
    }

    private fun feed(values: FloatArray, controls: Controls) {
        rewind()
        inputs.getValue("input").asFloatBuffer().put(values)
        inputs["thresholds"]?.asFloatBuffer()?.put(controls.thresholds.map(Double::toFloat).toFloatArray())
        inputs["context"]?.putInt(0, controls.context)
    }

    private fun invoke() {
        rewind()
        engine.run(inputs, outputs)
    }

    private fun rewind() = buffers.forEach(Buffer::rewind)

    /** From counts of float32 or int32 values, where 0 means that the file has no such tensor. */
    private fun tensors(vararg counts: Pair<String, Int>) =
        counts.filter { it.second > 0 }.associate { (name, count) -> name to directBuffer(4 * count) }
}

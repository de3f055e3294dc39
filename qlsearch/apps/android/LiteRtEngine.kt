package qlsearch

import java.nio.ByteBuffer
import org.tensorflow.lite.Interpreter

/**
 * Runs the file on the CPU through LiteRT's Interpreter. Written from LiteRT's source; it has never run on a phone.
 *
 * [model] is a mapped file, or a direct buffer in native order.
 */
class LiteRtEngine(model: ByteBuffer, threads: Int = 1) : Engine {
    constructor(model: ByteArray, threads: Int = 1) : this(directBuffer(model.size).put(model), threads)

    private val interpreter = Interpreter(model, Interpreter.Options().apply { setNumThreads(threads) })

    override fun run(inputs: Map<String, ByteBuffer>, outputs: Map<String, ByteBuffer>) =
        interpreter.runSignature(inputs, outputs, "serving_default")

    override fun close() = interpreter.close()
}

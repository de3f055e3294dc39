// A stand-in with the signatures and buffer rules of LiteRT's class. The test runs each call in the real LiteRT.
package org.tensorflow.lite

import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.util.Base64
import org.json.JSONObject

class Interpreter(model: ByteBuffer, options: Options) : AutoCloseable {
    class Options {
        fun setNumThreads(count: Int) = this
    }

    init {
        require(model.isDirect && model.order() == ByteOrder.nativeOrder())
    }

    fun runSignature(inputs: Map<String, Any>, outputs: Map<String, Any>, signatureKey: String?) {
        val encoded = inputs.mapValues { (_, buffer) ->
            require((buffer as ByteBuffer).isDirect && buffer.order() == ByteOrder.nativeOrder())
            Base64.getEncoder().encodeToString(ByteArray(buffer.capacity()).also { buffer.get(it) })
        }
        println(JSONObject().put("signature", signatureKey).put("inputs", JSONObject(encoded)))
        val results = JSONObject(readln())
        for ((name, buffer) in outputs) (buffer as ByteBuffer).put(Base64.getDecoder().decode(results.getString(name)))
    }

    override fun close() {}
}

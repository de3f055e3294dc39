package qlsearch

import java.nio.ByteBuffer
import java.nio.ByteOrder

/** Whatever runs model.tflite. */
interface Engine : AutoCloseable {
    /** Buffers go by the tensors' names. Each is direct, in native order, rewound and of its tensor's size. */
    fun run(inputs: Map<String, ByteBuffer>, outputs: Map<String, ByteBuffer>)
}

internal fun directBuffer(bytes: Int): ByteBuffer = ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder())

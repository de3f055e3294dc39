"""Where a network can be cut in two, for an early exit."""

from qlsearch.graph.graph import INPUT, Graph
from qlsearch.graph.kinds import DROPOUT, PADDING, RESHAPING, WITH_KERNEL

# These belong with the layer after them: LiteRT fuses padding into it, and an exit's head wants the feature map as is.
_LEADING_IN = PADDING | DROPOUT | RESHAPING | {"Permute", "UpSampling2D"}


def cut_points(graph: Graph) -> list[str]:
    """Layers, in order, whose output is all that the rest of the network needs.

    Between one kernel and the next only the last such layer counts. So a cut comes after pooling, and never splits
    a convolution or a sum from the normalisation and activation that LiteRT fuses into it.
    """
    positions = {name: position for position, name in enumerate(graph.shapes)}
    last_reads = {name: positions[layer.name] for layer in graph.layers for name in layer.inputs}
    needed_until = last_reads.get(INPUT, 0)
    kernels = 0
    cuts_by_kernels_before: dict[int, str] = {}
    for position, layer in enumerate(graph.layers, start=1):
        kernels += layer.kind in WITH_KERNEL
        if needed_until <= position and position > positions[graph.prepared_at] and layer.kind not in _LEADING_IN:
            cuts_by_kernels_before[kernels] = layer.name
        needed_until = max(needed_until, last_reads.get(layer.name, 0))
    return [name for before, name in cuts_by_kernels_before.items() if 0 < before < kernels]

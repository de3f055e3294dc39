"""Short descriptions of networks and of what they use."""

from qlsearch.search.blueprint import Params
from qlsearch.space.budget import Budgets, Kind, show

# The parameters that best tell two backbones of a family apart.
_SIZES = {
    "dense": ("width", "depth"),
    "cnn": ("width", "stages", "layers"),
    "quickloc": ("filters", "depth"),
    "dscp": ("filters", "pairs"),
    "cdeeparch": ("flops",),
}


def describe_network(params: Params) -> str:
    """Such as "dense 64x1 > your model, int8", where > leads from a scout to what follows it."""
    scouts = range(1, int(params.get("scouts", 0)) + 1)
    names = [_backbone(params, f"scout{n}.") for n in scouts if params.get(f"gate{n}.on", True)]
    extras = [
        params.get("routed") and "routed",
        params.get("technique", "none") != "none" and params["technique"],
        "ends_at_head" in params and f"ends at head {params['ends_at_head']}",
        params["precision"],
    ]
    return ", ".join([" > ".join([*names, _backbone(params, "")]), *(str(extra) for extra in extras if extra)])


def describe_use(use: dict[Kind, float]) -> str:
    return ", ".join(show(kind, amount) for kind, amount in use.items())


def describe_miss(use: dict[Kind, float], budgets: Budgets) -> str:
    broken = (kind for kind, overshoot in budgets.overshoots(use).items() if overshoot > 0)
    return " and ".join(
        f"{show(kind, use[kind])} against the {kind} budget of {budgets.describe(kind)}" for kind in broken
    )


def _backbone(params: Params, prefix: str) -> str:
    name = str(params[f"{prefix}backbone"])
    sizes = "x".join(f"{params[f'{prefix}{name}.{size}']:g}" for size in _SIZES.get(name, ()))
    keep = float(params.get(f"{prefix}model.keep", params.get(f"{prefix}keep", 1)))
    return (f"{name} {sizes}" if sizes else "your model") + (f" pruned to {keep:.0%}" if keep < 1 else "")

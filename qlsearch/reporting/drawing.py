"""A trial's network as boxes and arrows, with the share of inputs that leaves at each exit."""

from collections.abc import Iterator, Sequence

import numpy as np

from qlsearch.bundle.tree import Gate, Leaf, Router, branches_of
from qlsearch.reporting.markup import Html, note, tag
from qlsearch.reporting.tables import method_name
from qlsearch.reporting.variants import stage_layers
from qlsearch.search.problem import Setting
from qlsearch.search.trial import Trial
from qlsearch.space.budget import show


def drawing(trial: Trial, setting: Setting) -> Html:
    tree, branches = trial.network.tree, branches_of(trial.network.tree)

    def box(title: str, stages: Sequence[str], kind: str = "") -> Html:
        layers = sum(stage_layers(setting.store, key) for key in stages)
        if not layers:  # before a scout there is at most the scaling of the input
            return tag("div", "the input", kind="box bare")
        precision = trial.network.stages[stages[-1]].precision
        work = f"{layers} layer{'s' * (layers > 1)}, {show('flops', trial.network.flops_of(tuple(stages)))}"
        return tag("div", tag("b", title), tag("span", work), tag("small", precision), kind=f"box {kind}")

    def levels(node: Leaf | Gate, shares: np.ndarray, times: np.ndarray) -> Iterator[Html]:
        shape = "x".join(map(str, setting.data.input_shape))
        yield tag("div", tag("div", tag("b", "input"), shape, kind="box bare"), kind="level input")
        for level, (share, ms) in enumerate(zip(shares, times, strict=True)):
            onward = tag("div", f"{shares[level:].sum():.0%}", kind="onward")
            trunk = box("trunk" if trial.exits else "network", node.stages)
            if isinstance(node, Gate):
                title = f"exit {level + 1}, at ≤ {trial.policy.thresholds[level]:.3g}"
                below, node = [tag("div", kind="down"), box(title, node.head.stages, "head")], node.rest
            else:
                below = [tag("div", kind="down long")]
            answered = [tag("strong", f"{share:.1%}"), f" in {show('time', ms)}", tag("meter", value=f"{share:.4f}")]
            yield tag("div", onward, trunk, *below, tag("div", *answered, kind="share"), kind="level")

    parts: list[Html] = []
    if isinstance(tree, Router):
        parts.append(
            tag("div", box("context model, which picks one branch", tree.head.stages, "router"), kind="branch")
        )
    by_branch = (np.reshape(each, (len(branches), -1)) for each in (trial.shares, trial.path_ms))
    for index, (branch, shares, times) in enumerate(zip(branches, *by_branch, strict=True)):
        parts += [tag("h3", f"Context {setting.problem.contexts[index]}")] if isinstance(tree, Router) else []
        parts.append(tag("div", *levels(branch, shares, times), kind="branch" + " plain" * (not trial.exits)))
    gating = f" An exit answers when its uncertainty ({method_name(trial.policy.method)}) is within its threshold."
    caption = "Shares are of the calibration inputs, and each time is for the whole way to that answer."
    return tag(
        "div",
        tag("div", *parts, kind="scrolls"),
        note(caption + gating * bool(trial.exits)) if len(trial.shares) > 1 else None,
        kind="drawing",
    )

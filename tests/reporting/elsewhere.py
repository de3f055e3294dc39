"""Studies of already trained networks on a made-up board, so that they cost no training and no timing."""

from qlsearch.bundle.tree import Router, reduced
from qlsearch.policy.policy import Policy
from qlsearch.search.combining import with_scouts
from qlsearch.search.study import Study


class Board:
    """A file's paths take 100 ms, 200 ms and so on, which no real timing here could be mistaken for."""

    name, identity, is_local = "a board", "board", False

    def time(self, model, feeds):
        return [[100.0 * number] * 5 for number in range(1, len(feeds) + 1)]

    def peak_memory(self, model, feeds):
        return 2 * len(model)

    def close(self):
        pass


def on_board(study, name, pairs, **changes):
    """A study whose device is out of reach, with a trial for each network and policy."""
    changes = {"device": Board.identity, "device_name": Board.name, "device_is_host": False} | changes
    problem = study.problem.model_copy(update=changes)
    made = Study.begin(study.database, study.store, problem, study.judge.preferences, name)
    assessor = made.assessor(Board())
    made.record([assessor.trial(*pair) for pair in pairs])
    return made


def deepest(study):
    return max(study.trials(), key=lambda trial: ("scouts" not in trial.params, trial.exits))


def plain(network, end=None):
    return network.with_tree(reduced(network.tree, (), end), {})


def routed(network):
    """The four-class network itself picks one of four copies of it."""
    tree = Router(head=plain(network).tree, branches=(network.tree,) * 4)
    return network.with_tree(tree, {"routed": True}), Policy(thresholds=(0.3, 0.5))


def scouted(network):
    """Five exits, one more than the sweep is exact for."""
    scouts = (plain(network, 0), plain(network, 0), plain(network, 1))
    return with_scouts(network, scouts), Policy(thresholds=(0.2, 0.4, 0.3, 0.5, 0.6))

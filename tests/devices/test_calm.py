import pytest

from qlsearch.devices.calm import Calm


class Machine:
    """Runs at half its speed between two moments."""

    def __init__(self, slow_from, slow_until):
        self.now, self.spell = 0.0, (slow_from, slow_until)

    def work(self, seconds):
        taken = seconds * (2 if self.spell[0] < self.now + seconds and self.now < self.spell[1] else 1)
        self.now += taken
        return taken

    def timed(self):
        return Calm(lambda: self.work(0.002), lambda: self.now).during(lambda: self.work(0.1))


@pytest.mark.parametrize("slow_from", [0.003, 0.05], ids=["before the timing", "within it"])
def test_a_slow_spell_is_waited_out(slow_from):
    assert Machine(slow_from, 1.5).timed() == 0.1


def test_a_machine_that_stays_slow_is_timed_as_it_is():
    machine = Machine(0.003, 1e9)
    assert machine.timed() == 0.2
    assert machine.now < 3

import os

import pytest

from tests.devices.board import running_board


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    with running_board(tmp_path_factory.mktemp("board")) as board, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(board.folder / "bin"), prepend=os.pathsep)
        yield board

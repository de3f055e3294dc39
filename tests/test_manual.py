"""The manual's commands: all must parse, and those that need only a survey, images or a model must work."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import keras
import pytest
import typer

from qlsearch.cli.main import app
from tests.searches import cli, shape_images, write_images, write_survey

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_MORE = {"--device", "--storage", "--delete", "dashboard"}  # other tests bring the devices and the servers


def commands(page):
    text = (ROOT / page).read_text().replace("\\\n", " ")
    return [shlex.split(line.partition(" > ")[0]) for line in re.findall(r"^    qlsearch (.*)", text, re.MULTILINE)]


def follow(folder, *pages):
    for words in (words for page in pages for words in commands(page) if not NEEDS_MORE & set(words)):
        shortened = ["--networks", "1"] if words[0] == "optimize" else []
        said = cli(*words, *shortened, cwd=folder).stdout
        if words == ["spaces", "survey"]:
            (folder / "mine.yaml").write_text(said)


def run_python_of(page, folder):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    subprocess.run(
        [sys.executable, "-"],
        input=f"import sys; sys.path += ['bundle']\n{code}",
        text=True,
        cwd=folder,
        check=True,
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses(page):
    for name, *words in commands(page):
        typer.main.get_command(app).commands[name].make_context(name, words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_pages_on_surveys_run(tmp_path):
    shutil.copy(write_survey(tmp_path / "survey.csv", seed=0), tmp_path / "scans.csv")
    run_python_of("docs/api.md", tmp_path)
    follow(tmp_path, "docs/report.md", "docs/planner.md", "docs/apps.md", "docs/devices.md", "docs/studies.md")
    cli("export", "--target", "python", "--out", "bundle", cwd=tmp_path)
    run_python_of("docs/apps.md", tmp_path)
    assert all((tmp_path / name).exists() for name in ("report.html", "planned.yaml", "kit"))


def test_the_page_on_keras_runs(tmp_path):
    write_images(tmp_path / "images.npz")
    keras.utils.set_random_seed(0)
    layers = keras.layers
    features = [layers.Rescaling(1 / 64, -1), layers.Conv2D(16, 5, activation="relu"), layers.GlobalMaxPooling2D()]
    model = keras.Sequential([keras.Input((16, 16, 1)), *features, layers.Dense(4, activation="softmax")])
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    model.fit(*shape_images(3000, 0), epochs=3, verbose=0)
    model.save(tmp_path / "mine.keras")
    follow(tmp_path, "docs/keras.md")
    assert (tmp_path / "bundle/model.tflite").exists()

import re
import subprocess
import sys

import pytest

from qlsearch.devices.browser.chromium import find_chromium
from qlsearch.errors import DeviceError


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the `browser` extra")
    try:
        chromium = find_chromium()
    except DeviceError as error:
        pytest.skip(str(error))
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser.new_page(viewport={"width": 1500, "height": 1300})
        browser.close()


def test_the_dashboard_plots_the_front_and_the_infeasible_trials(images, page, tmp_path):
    copy = images.copied(tmp_path)
    largest = max(trial.flops for trial in images.study().trials())
    found = copy.again(budget=f"{largest // 2}flops", networks=0)
    command = [sys.executable, "-m", "qlsearch", "dashboard", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            page.route(lambda url: not url.startswith(address), lambda route: route.abort())
            page.goto(address)
            page.get_by_text(found.study).click()
            plot = page.locator(".js-plotly-plot[id*=pareto]")
            plot.locator(".point").first.wait_for(timeout=90_000)
            traces = plot.evaluate("plot => plot.data.map(trace => [trace.hovertemplate, trace.x.length])")
            assert {"calibration_error", "latency_ms"} <= set(page.get_by_role("combobox").all_text_contents())
            assert sum(count for label, count in traces if "Infeasible" in label) > 0
            assert sum(count for label, count in traces if "Best" in label) >= len(found.front)

            page.goto(f"{page.url}/trials?numbers={found.recommended['trial']}")
            page.get_by_text(f"--trial {found.recommended['trial']} --out bundle").wait_for()
        finally:
            server.kill()

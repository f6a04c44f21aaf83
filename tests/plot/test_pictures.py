import shutil
from dataclasses import replace

import numpy as np
import pytest

import mfsolver
from tests.given_plans import in_input_order
from tests.helpers import tiny, uniform


@pytest.mark.parametrize(
    ("instance", "first"),
    [
        (uniform(10), "Routes"),
        (uniform(300), "The largest flows"),
        (mfsolver.generate("roadmap", 8), "Routes"),
        (tiny(3), "Vehicles"),
        (uniform(0), "Vehicles"),
    ],
)
def test_the_panels_suit_the_plan(instance, first, tmp_path):
    figure = in_input_order(instance).plot(tmp_path / "plan.png")
    assert figure.axes[0].get_title().startswith(first)
    assert (tmp_path / "plan.png").read_bytes().startswith(b"\x89PNG")


def test_a_notebook_shows_names_as_text():
    instance = replace(uniform(3), name="<b>")
    for thing in (instance, in_input_order(instance)):
        assert "&lt;b&gt;" in thing._repr_html_()


def test_the_page_works_offline_and_shows_the_chosen_vehicle(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    ids = [f"</script><img src=x onerror=alert({job})>" for job in range(3000)]
    result = in_input_order(replace(uniform(3000, ids=ids), name=ids[0]))
    result.plot(path := tmp_path / "plan.html")
    trouble = []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_context(offline=True).new_page()
        for event in ("pageerror", "dialog", "requestfailed"):
            page.on(event, lambda what: trouble.append(what))
        page.goto(path.as_uri())
        page.locator("select").select_option(index=7)
        shown = page.evaluate("Bokeh.documents[0].get_model_by_name('chosen').data")
    stops = result.to_frame().query("vehicle == 8")
    assert np.allclose(shown["x"], stops.x)
    assert shown["text"][1] == f"1: pickup of job {stops.job.iloc[1]}"
    assert not trouble

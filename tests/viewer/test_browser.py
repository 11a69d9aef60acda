"""The page, end to end in headless Chromium. The tests share one page, as loading it is slow."""

import base64
import concurrent.futures
import io
import os
import shutil
import types

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from uwsim.agents import load_policy
from uwsim.envs.viewer.page import Page
from uwsim.envs.viewer.playback import Playback
from uwsim.envs.viewer.server import LocalServer

PATIENCE = 120  # s, for a slow and loaded machine.
MARKUP = "<img id=injected src=x> **bold**"
COPY_PIXELS = """element => {
    const canvas = Object.assign(document.createElement("canvas"), {width: 96, height: 96});
    canvas.getContext("2d").drawImage(element, 0, 0, 96, 96);
    return canvas.toDataURL();
}"""


@pytest.fixture(scope="module")
def served():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    env = gym.make("uwsim/ROVGrasp-v0", obs_mode="state", randomize=False)
    env.spec.id = MARKUP
    playback, server = Playback(env, load_policy("expert", env), 0, manual=True), LocalServer(0)
    page, urls = Page(server, playback), []
    with concurrent.futures.ThreadPoolExecutor(1) as pool, sync_playwright() as playwright:
        loop = pool.submit(page.run)
        try:
            browser = playwright.chromium.launch(
                executable_path=chromium, args=["--disable-quic", "--enable-unsafe-swiftshader"]
            )
            tab = browser.new_page(viewport={"width": 900, "height": 400})
            tab.set_default_timeout(1000 * PATIENCE)
            tab.on("request", lambda request: urls.append(request.url))
            tab.on("websocket", lambda socket: urls.append(socket.url))

            def until(condition):
                for _ in range(20 * PATIENCE):
                    assert not loop.done(), loop.exception()
                    if condition():
                        return
                    idle.wait_for_timeout(50)
                pytest.fail("it never happened")

            idle = browser.new_page()  # Waiting in it lets Playwright deliver events.
            assert playback.task.steps[0] == 0  # Nothing runs without a browser.
            tab.goto(f"{server.url}?fixedDpr=0.5")
            until(lambda: playback.task.steps[0])
            tab.get_by_role("cell", name="running").wait_for()
            press(tab, "p")
            tab.get_by_text("paused").wait_for()
            yield types.SimpleNamespace(
                tab=tab, until=until, playback=playback, server=server, urls=urls
            )
            browser.close()
        finally:
            page.stop()
            pool.shutdown()
            server.close()


def pixels(locator):
    data = base64.b64decode(locator.evaluate(COPY_PIXELS).partition(",")[2])
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"), float)


def press(tab, *keys):
    tab.evaluate("document.activeElement.blur()")
    for key in keys:
        tab.keyboard.press(key)


def row(tab, label):
    """What holds a label and its control."""
    return tab.get_by_text(label, exact=True).locator("xpath=ancestor::*[.//input][1]")


def choose(tab, label, option):
    row(tab, label).locator("input").first.click()
    tab.get_by_role("option", name=option, exact=True).click()


def test_the_canvas_shows_the_yellow_robot_in_the_blue_pool(served):
    def shows_both():
        red, green, blue = pixels(served.tab.locator("canvas[data-engine]")).T
        is_yellow, is_blue = np.minimum(red, green) > blue + 40, blue > red + 25
        return is_yellow.sum() > 20 and is_blue.mean() > 0.3

    served.until(shows_both)


def test_turbidity_clouds_the_picture_at_once_and_outlasts_a_reset(served):
    tab, playback = served.tab, served.playback
    picture = tab.locator("img[src^=blob]")

    def detail():
        return np.abs(np.diff(pixels(picture), axis=0)).mean()

    served.until(detail)
    clear = detail()
    row(tab, "Turbidity, 1/m").get_by_role("slider").press("End")
    served.until(lambda: 0 < detail() < 0.7 * clear)
    row(tab, "Seed").locator("input").fill("7")
    tab.get_by_role("button", name="Reset").click()
    tab.get_by_text("Seed 7").wait_for()
    assert playback.conditions.water.turbidity == 4


def test_impossible_water_is_refused_with_a_reason(served):
    row(served.tab, "Swell, m").locator("input").last.fill("-1")
    served.tab.get_by_text("swell_height must be at least 0").first.wait_for()
    assert "swell_height" not in served.playback.fixed["water"]


def test_a_key_drives_the_robot_and_stop_lets_go(served):
    playback, hull = served.playback, served.playback.world.base
    start, heading = hull.pose[0, :2].copy(), hull.heading[0]
    press(served.tab, "k", "k", "p")
    served.until(lambda: (hull.pose[0, :2] - start) @ (np.cos(heading), np.sin(heading)) < -0.05)
    assert playback.action.tolist() == [0, -0.5, 0, 0, 0, 0]
    press(served.tab, "x", "p")
    served.tab.get_by_text("paused").wait_for()
    assert not playback.action.any()


def test_the_policy_runs_and_its_error_is_shown_as_text(served):
    tab, playback = served.tab, served.playback
    choose(tab, "Driver", "policy")
    gained = playback.returns["approach"]
    press(tab, "p")
    served.until(lambda: playback.returns["approach"] > gained + 0.1)

    def failing(observation):
        raise RuntimeError(MARKUP)

    playback.policy = failing
    served.until(lambda: playback.is_manual)
    press(tab, "p")
    tab.get_by_text(f"RuntimeError: {MARKUP}").wait_for()
    assert tab.get_by_text(MARKUP, exact=True).count() == 1  # The env's name.
    assert tab.locator("#injected").count() == 0


def test_the_page_asks_nothing_of_other_hosts(served):
    address = served.server.url.removeprefix("http")
    own = tuple(f"{scheme}{address}" for scheme in ("http", "ws", "blob:http"))
    assert served.urls and all(url.startswith((*own, "data:")) for url in served.urls)
    assert served.tab.locator(".tabler-icon-share").count() == 0


def test_manual_inputs_return_to_neutral_when_the_browser_leaves(served):
    row(served.tab, "yaw (L/J)").get_by_role("slider").press("End")
    served.until(lambda: served.playback.action[0] == 1)
    served.tab.close()
    served.until(lambda: not served.playback.action.any())

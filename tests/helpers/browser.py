"""Drives the card table's page. With CASINO_REQUIRE_BROWSER set, a skip is a failure."""

import contextlib
import io
import os
import shutil

import numpy as np
import pytest


def missing(reason):
    if os.environ.get("CASINO_REQUIRE_BROWSER"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


try:
    from PIL import Image
    from playwright.sync_api import expect, sync_playwright

    from casino_env.web.app import play_app, replay_app  # noqa: F401  (the tests take them here)
    from tests.helpers.card_table import serving
except ModuleNotFoundError as error:
    missing(f'{error.name} is not installed. Run: pip install ".[dev,web]"')

LAPTOP = {"viewport": {"width": 1366, "height": 657}}
PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}
BOTH_SIZES = pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or missing(f"{names[0]} is not on PATH. Install it with your package manager.")


@contextlib.contextmanager
def chromium():
    """Playwright starts it with its own traffic, such as updates, turned off."""
    path = program("chromium", "chromium-browser")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@contextlib.contextmanager
def visiting(browser):
    """Gives a function that opens a page, which must raise no error and ask no other server."""
    with contextlib.ExitStack() as stack:
        faults = []

        def visit(app, address="", pace=0, size=LAPTOP):
            url = stack.enter_context(serving(app))
            context = stack.enter_context(browser.new_context(**size))
            context.set_default_timeout(120_000)
            context.add_init_script(f"if (location.host) localStorage.setItem('pace', {pace})")
            context.on("weberror", lambda error: faults.append(error.error))
            context.on("request", lambda r: r.url.startswith(url) or faults.append(r.url))
            page = context.new_page()
            page.goto(url + address)
            return page

        yield visit
    assert not faults, faults


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).last


def is_phone(page):
    return page.viewport_size == PHONE["viewport"]


def press(page, control):
    """A button by its name, or any locator: with a finger on a phone, and else with the mouse."""
    control = button(page, control) if isinstance(control, str) else control
    control.tap() if is_phone(page) else control.click()


def middle(control):
    box = control.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


@contextlib.contextmanager
def hold(page, control):
    """Keeps the mouse button or a finger down on one spot, whatever is drawn there meanwhile."""
    spot = middle(control)
    if is_phone(page):
        screen = page.context.new_cdp_session(page)
        start = {"type": "touchStart", "touchPoints": [spot]}
        screen.send("Input.dispatchTouchEvent", start)
        yield
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:
        page.mouse.move(**spot)
        page.mouse.down()
        yield
        page.mouse.up()


def shown(page, where):
    return set(page.locator(f"{where} [data-card]").evaluate_all("c => c.map(n => n.dataset.card)"))


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def unreadable(page):
    """The cards whose corner is out of the window, under something else, or too small."""
    return page.evaluate(
        """() => [...document.querySelectorAll("#felt [data-card]")].filter((card) => {
            const corner = card.querySelector(".index"), box = corner.getBoundingClientRect();
            const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
            const inside = card.getBoundingClientRect().bottom <= innerHeight;
            const size = parseFloat(getComputedStyle(corner).fontSize);
            return !inside || size < 12 || !(card.contains(top) || top === card.closest("button"));
        }).map((card) => card.dataset.card)"""
    )


_TEXTS = """() => {
    const dialog = document.querySelector("dialog[open]"), root = dialog ?? document.body;
    const [x, y] = dialog ? [0, 0] : [scrollX, scrollY], texts = [];
    const add = (owner, words, box) => {
        if (!words.trim() || !owner.checkVisibility()) return;
        const style = getComputedStyle(owner);
        let { left, top, right, bottom } = box, opacity = 1;
        for (let node = owner; node; node = node.parentElement) {
            const outer = getComputedStyle(node), edge = node.getBoundingClientRect();
            opacity *= outer.opacity;
            if (outer.overflow === "visible") continue;
            [left, top] = [Math.max(left, edge.left), Math.max(top, edge.top)];
            [right, bottom] = [Math.min(right, edge.right), Math.min(bottom, edge.bottom)];
        }
        const ink = owner.closest("svg") ? style.fill : style.color;
        const [r, g, b, alpha = 1] = ink.match(/[0-9.]+/g).map(Number);
        const at = [top + y, bottom + y, left + x, right + x];
        const seen = right - left > 3 && bottom - top > 6;
        if (seen) texts.push([words, at, [r, g, b], alpha * opacity]);
    };
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = new Range();
    while (walker.nextNode()) {
        const node = walker.currentNode;
        range.selectNodeContents(node);
        for (const box of range.getClientRects()) add(node.parentElement, node.data, box);
    }
    for (const field of root.querySelectorAll("select, textarea, [type=text], [type=number]")) {
        add(field, field.value, field.getBoundingClientRect());
    }
    const unseen = new CSSStyleSheet();
    unseen.replaceSync("* { -webkit-text-fill-color: transparent } text { fill-opacity: 0 }");
    document.adoptedStyleSheets = [unseen];
    return texts;
}"""


def faint(page):
    """The texts with a contrast under 4.5 to 1, against the pixels that are drawn behind them."""
    texts, found = page.evaluate(_TEXTS), {}
    picture = page.screenshot(full_page=not page.locator("dialog[open]").count(), scale="css")
    page.evaluate("document.adoptedStyleSheets = []")
    pixels = np.asarray(Image.open(io.BytesIO(picture)).convert("RGB"))
    assert texts
    for words, box, ink, alpha in texts:
        top, bottom, left, right = (max(round(edge), 0) for edge in box)
        behind = np.median(pixels[top:bottom, left:right], (0, 1))
        dark, light = sorted(map(_luminance, (behind, behind + alpha * (ink - behind))))
        if (ratio := (light + 0.05) / (dark + 0.05)) < 4.5:
            found[words] = round(ratio, 2)
    return found


def _luminance(colour):
    """As WCAG 2 defines it."""
    share = colour / 255
    linear = np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)
    return float(linear @ [0.2126, 0.7152, 0.0722])


def cut_off(page):
    """The names that do not fit their place."""
    return page.locator(".name, .stage").evaluate_all(
        """all => all.filter((name) => {
            const box = name.getBoundingClientRect();
            return !box.width || box.right > innerWidth || name.scrollWidth > name.clientWidth + 1;
        }).map((name) => name.textContent)"""
    )

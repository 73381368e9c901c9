"""The flame graph in real browsers, driven by pointer and keyboard."""

import re

import pytest
from browsing import Keys, Tab
from harness import new_folder, record, wait_until, workload
from scenes import QUERIES, UNMATCHED, scene, shop
from test_export import SHOWN_FUNCTION, record_odd_names

pytestmark = pytest.mark.once


class Page(Tab):
    def __init__(self, browser, recording, *flags):
        path = new_folder() / "flame.svg"
        recording.read("export", "-o", path, *flags)
        super().__init__(browser, path, (1400, 900))

    def text(self, selector):
        return self.find(selector).get_property("textContent")

    def frames(self, label):
        """The boxes whose label starts with this."""
        path = f"//*[@id='frames']/*[starts-with(., '{label}')]/*[1]"
        return self.browser.find_elements("xpath", path)

    def frame(self, label):
        return max(self.frames(label), key=lambda box: box.rect["width"])

    def width(self, label):
        return self.frame(label).rect["width"]

    def hover(self, label):
        self.actions().move_to_element(self.frame(label)).perform()
        return self.find("#details").text

    def click(self, label):
        self.actions().click(self.frame(label)).perform()

    def in_view(self, selector):
        """The widths of the boxes that are in the window, below the header."""
        self.settle()
        boxes = self.each(f"{selector} rect", "it.getBoundingClientRect().toJSON()")
        height = self.browser.execute_script("return innerHeight")
        return [box["width"] for box in boxes if 80 < box["top"] < box["bottom"] <= height]

    def matched(self):
        samples = re.match(r"Matched ([\d,]+) sample", self.text("#status"))[1]
        return int(samples.replace(",", ""))

    def highlighted(self):
        labels = self.browser.find_elements("css selector", ".match text")
        return {label.get_property("textContent") for label in labels}


@pytest.fixture(scope="module")
def deep():
    return record("--", workload("deep"), 5, 64, 40, output=new_folder() / "perf.data")


@pytest.fixture
def page(browser, deep):
    return Page(browser, deep)


def test_hover_gives_the_name_binary_and_costs(page, deep):
    heavy = deep.stacks().under("heavy")
    own = heavy.where(lambda stack: stack[-1] == "heavy")
    name, origin, total, self_cost = page.hover("heavy").split("\n")
    assert (name, origin) == ("heavy", "deep · user")
    assert self_cost.startswith(f"Self: {own.total():,} samples")
    share = re.fullmatch(rf"Total: {heavy.total():,} samples, .+ \((.*)%\)", total)[1]
    assert float(share) == pytest.approx(100 * page.width("heavy") / page.width("all"), abs=0.3)

    page.actions().move_to_element(page.find("#title")).perform()
    assert not page.find("#details").is_displayed()


@pytest.mark.parametrize("way_back", ["button", "escape", "root"])
def test_a_click_zooms_until_it_is_reset(page, way_back):
    before = page.width("heavy")
    assert not page.find("#reset").is_displayed()
    page.click("heavy")
    assert page.width("heavy") == page.width("all") > before
    assert not page.frames("light")

    if way_back == "button":
        page.find("#reset").click()
    elif way_back == "escape":
        page.type(Keys.ESCAPE)
    else:
        page.click("all")
    assert page.width("heavy") == before
    assert page.frames("light")


def test_search_counts_a_recursive_function_once(page, deep):
    page.type("/", "DESCEND")
    assert page.matched() == deep.stacks().under("descend").total()
    assert page.highlighted() == {"descend"}
    fills = {page.frame(name).value_of_css_property("fill") for name in ("descend", "heavy")}
    assert len(fills) == 2

    page.type(Keys.ESCAPE)
    assert not page.highlighted()
    assert page.find("#search").get_property("value") == ""


def test_search_takes_a_pattern_and_outlasts_a_zoom(page, deep):
    stacks = deep.stacks()
    page.search("^(heavy|light")
    assert "broken expression" in page.text("#status")
    page.type(")$")
    assert page.matched() == stacks.under("heavy").total() + stacks.under("light").total()
    page.click("heavy")
    assert page.highlighted() == {"heavy"}


def test_the_graph_follows_the_width_of_the_window(page):
    for width in (700, 1700):
        page.browser.set_window_size(width, 900)
        script = "return document.getElementById('frames').getBBox().width"
        wait_until(lambda: width - 80 < page.browser.execute_script(script) < width)  # noqa: B023


def test_search_and_details_stay_in_view_down_a_deep_graph(browser):
    page = Page(browser, record("--", workload("deep"), 200, 16, 20))
    page.find("#fold").click()
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", page.frame("heavy"))
    top = "return document.getElementById('search').getBoundingClientRect().top"
    assert browser.execute_script("return scrollY") > 1000
    wait_until(lambda: 0 < browser.execute_script(top) < 50)
    assert page.hover("heavy").startswith("heavy\n")


def test_odd_names_stay_text(browser):
    page = Page(browser, record_odd_names())
    assert page.hover("</script>").startswith(SHOWN_FUNCTION + "\n")
    page.type("/", '</script><script>alert("&]]>\\")')
    assert page.matched() > 0
    assert len(browser.find_elements("css selector", "script")) == 1


def test_text_matches_as_text(browser):
    page = Page(browser, shop())
    for query, samples in QUERIES.items():
        page.search(query)
        assert page.matched() == samples, query
    for query in UNMATCHED:
        page.search(query)
        assert page.text("#status") == "No match", query


def test_narrow_and_distant_matches_are_shown_and_stepped_through(browser):
    page = Page(browser, shop())
    page.type("/", "needle")
    assert page.text("#status").endswith("2 places")
    assert min(page.in_view(".match")) >= 2
    for place in ("1 of 2", "2 of 2", "1 of 2", "2 of 2"):
        page.type(Keys.ENTER)
        assert page.text("#status").endswith(place)
        assert min(page.in_view(".current")) > 50
    assert browser.execute_script("return scrollY") > 0
    page.find("#reset").click()
    assert browser.execute_script("return scrollY") == 0


def test_the_address_holds_the_state_for_reload_back_and_others(browser):
    def everything():
        return page.each("#frames, #status", "it.innerHTML"), page.each("#search", "it.value")

    page = Page(browser, shop())
    seen = [everything()]
    page.click("parse")
    seen.append(everything())
    page.type("/", "operator*")
    address, last = page.address("operator*"), everything()
    browser.refresh()
    assert everything() == last
    for earlier in reversed(seen):
        page.travel(-1)
        assert everything() == earlier != last
    page.open(address)
    assert everything() == last


def test_a_long_name_keeps_its_last_part(browser):
    page = Page(browser, shop())
    assert page.hover("count").startswith("shop::orders::Till<int>::count\n")


@pytest.mark.parametrize("cycle", ["walk", "walk visit accept"])
def test_a_deep_recursion_opens_folded_and_keeps_every_cost(browser, cycle):
    stacks = {f"main {f'{cycle} ' * depth}copy": 1 for depth in range(1, 301)}
    stacks |= {f"main {f'{cycle} ' * 1000}{end}": 100 for end in ("heavy", "walk")}
    page = Page(browser, scene({"app": stacks}))
    assert browser.execute_script("return document.documentElement.scrollHeight <= innerHeight")
    assert "Total: 100 samples" in page.hover("heavy")
    assert "Total: 500 samples" in page.hover("walk")
    copies = sum(box.rect["width"] for box in page.frames("copy"))
    assert copies / page.width("all") == pytest.approx(0.6, abs=0.01)
    assert any(" ×" in label for label in page.each("#frames text"))

    page.find("#fold").click()
    assert len(page.each("#frames text")) > 1000

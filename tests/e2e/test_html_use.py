"""Finding one's way in the HTML report: its address, search, zoom, timeline and small windows."""

import pytest
import test_flame_graph
import test_node
from browsing import Keys, shared_browser
from harness import need_x86, record, workload
from scenes import QUERIES, UNMATCHED, shop
from test_html import Page, milliseconds_in, samples_in

pytestmark = pytest.mark.once


@pytest.fixture
def page(browser):
    return Page(shop(), browser=browser)


def everything(page):
    """What the user sees."""
    page.settle()
    texts = page.each("nav, #labels, #stacks, #details", "it.innerText")
    return texts, page.each("select, input", "it.value"), page.each("canvas", "it.toDataURL()")


def scrolled(page):
    return page.each("#flame", "it.scrollTop")[0]


def test_the_address_holds_the_state_for_reload_back_and_others(page):
    seen = [everything(page)]
    for act in (
        lambda: page.choose("#thread", "server"),
        lambda: page.drag(0.2, 0.7),
        lambda: page.click(3),
        lambda: page.type("/", "alloc"),
        lambda: page.choose("#stacks", "Inverted"),
    ):
        act()
        seen.append(everything(page))
        assert seen[-1] != seen[-2]
    address = page.address("tab=inverted")
    page.browser.refresh()
    assert everything(page) == seen[-1]
    for earlier in reversed(seen[:-1]):
        page.travel(-1)
        assert everything(page) == earlier
    page.travel(1)
    assert everything(page) == seen[1]

    page.browser.get("about:blank")
    page.browser.back()
    assert everything(page) == seen[1]
    page.open(address)
    assert everything(page) == seen[-1]


def test_an_address_that_makes_no_sense_shows_everything(page):
    keys = ("view", "process", "thread", "stack", "range", "tab", "zoom", "inverted", "function")
    for tab in ("", "&tab=table"):
        state = "&".join(f"{key}=constructor" for key in (*keys, "sort")) + tab
        page.open(f"{page.path.as_uri()}#{state}")
        assert (page.total(), page.calls("hottest")["alloc"]) == (10000, 6200)


def test_text_matches_as_text_and_an_error_says_so(page):
    for query, samples in QUERIES.items():
        page.search(query)
        assert samples_in(page.text("#matched")) == samples, query
        assert ("as an expression" in page.text("#matched")) == query.startswith("^")
    for query in UNMATCHED:
        page.search(query)
        assert page.text("#matched") == "No match", query
    page.search("pars(")
    assert "broken expression" in page.text("#matched")


def test_narrow_and_distant_matches_are_shown_and_stepped_through(page):
    page.type("/", "step79")
    assert scrolled(page) > 0
    page.search("needle")
    assert page.text("#place") == "2 places"
    assert page.has_colour("mark")
    for keys, place in (
        ([Keys.ENTER], "1 of 2"),
        ([Keys.ENTER], "2 of 2"),
        ([Keys.DOWN, "n"], "1 of 2"),
        (["N"], "2 of 2"),
    ):
        page.type(*keys)
        assert (page.text("#place"), page.text("#details h2")) == (place, "needle")
        assert page.calls("callers") == ({"parse": 2} if place == "1 of 2" else {"step79": 1})
        assert page.has_colour("chosen")


def test_the_zoom_and_the_choice_hold_in_every_tab_and_the_panel(page):
    page.click(3)
    page.find("#to-hottest").click()
    assert page.calls("hottest") == {"alloc": 3000, "operator*": 1000, "needle": 2}
    page.find("#hottest button").click()
    assert page.calls("callers") == {"parse": 3000}
    assert "40.02% of all" in page.text("#scope")
    assert "62.00% total" in page.text("#scope")

    page.type("2")
    assert page.hover(1)[::2] == ["alloc", "30.00% · 3,000 samples · 3.00 us"]
    assert page.has_colour("chosen")
    page.type("3")
    assert ("main", 0, 4002) in page.functions()
    assert page.text("#rows [aria-current] .name") == "alloc"
    page.find("#callers button").click()
    assert page.text("#rows [aria-current] .name") == "parse"
    page.find("#to-graph").click()
    assert page.hover(3, 0.99)[0] == page.text("#details h2") == "parse"

    page.find("#widen").click()
    page.type("2")
    page.click(1)
    assert page.calls("callers") == {"parse": 3000, "render": 2000, "serve": 1200}
    page.type("1")
    assert [samples_in(page.hover(row)[-1]) for row in (0, 3)] == [6200, 3000]


@pytest.mark.parametrize("way_back", ["#unzoom", "#clear", "escape"])
def test_a_reset_shows_the_root_and_the_keys_go_on_from_there(page, way_back):
    page.type("/", "step79", Keys.ENTER, Keys.ESCAPE, Keys.ENTER)
    page.type("3", "1")
    assert scrolled(page) > 0
    if way_back == "escape":
        page.type(Keys.ESCAPE)
    else:
        page.find(way_back).click()
    assert scrolled(page) == 0
    page.type(Keys.DOWN, Keys.RIGHT)
    assert page.text("#details h2") == "worker"


def test_a_range_is_resized_by_its_edges_and_moved_by_its_middle(page):
    for drag, expected in (
        ((0.2, 0.4), (0.2, 0.4)),
        ((0.4, 0.6), (0.2, 0.6)),
        ((0.2, 0.3), (0.3, 0.6)),
        ((0.4, 0.5), (0.4, 0.7)),
        ((0.5, 0.95), (0.7, 1)),
        ((0.1, 0.2), (0.1, 0.2)),
    ):
        page.drag(*drag)
        length, start = (milliseconds_in(it) / 10000 for it in page.text("#range").split("from"))
        assert (start, start + length) == pytest.approx(expected, abs=0.01)
        assert page.total() == pytest.approx(10000 * length, abs=30)
    page.drag(0.15, 0.15)
    assert page.total() == 10000


def test_a_label_filters_and_one_control_clears_all(page):
    before = everything(page)
    for total in (1700, 10000, 1700):
        page.choose("#labels", "worker")
        assert page.total() == total
    assert page.text("#thread :checked") == "worker 101"
    page.choose("#process", "server")
    page.choose("#stack", "Stacks: whole")
    page.choose("#labels", "worker")
    page.drag(0.2, 0.4)
    page.click(2)
    page.type("/", "alloc")
    page.find("#clear").click()
    assert everything(page) == before


def test_lanes_are_ordered_by_the_time_that_they_show():
    """The shell has a few samples, and lives longest."""
    page = Page(record("--off-cpu", "--", "sh", "-c", '"$0" 2; sleep 0.2; :', workload("waits")))
    for view, first in (("Wall clock", "sh "), ("CPU", "waits ")):
        page.choose("#views", view)
        assert page.each("#labels button")[0].startswith(first)


@pytest.mark.parametrize("width", [860, 880, 1020])
def test_names_are_readable_in_a_small_window(browser, width):
    page = Page(shop(), browser=browser, size=(width, 900))
    assert page.find("#frames").rect["width"] > 600
    page.type("3")
    assert not any(page.each("html, #rows .name", "it.scrollWidth > it.clientWidth"))


def test_both_graphs_colour_a_script_apart_from_its_runtime():
    need_x86()
    recording = test_node.profile("repeat(200, () => spin(100000));", "--jitless")
    graph = test_flame_graph.Page(shared_browser(), recording)
    assert graph.hover("spin").split("\n")[1].endswith(" · managed")
    assert {"managed", "user"} <= set(graph.each("#legend text"))
    # Managed frames are violet, and native ones orange.
    for name, strongest in (("spin", 2), ("__libc_start_main", 0)):
        channels = bytes.fromhex(graph.frame(name).get_attribute("fill")[1:])
        assert max(channels) == channels[strongest]
    colour = graph.frame("spin").value_of_css_property("fill")

    page = Page(recording)
    page.type("3", "/", "^spin$", Keys.ENTER)
    assert page.text("#details h2 + p").endswith(" · managed")
    assert page.each("#details p .swatch", "it.style.background") == [colour]
    assert "managed" in page.each("#legend > span")

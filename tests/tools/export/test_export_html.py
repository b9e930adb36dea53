"""The HTML page of `export`, rendered in Chromium."""

import math
import os
import shutil
from pathlib import Path

import pytest
from pytest import approx
from support.cli import run_blastrace
from support.trace_builder import TraceBuilder

webdriver = pytest.importorskip("selenium.webdriver")
BY_CSS_SELECTOR = "css selector"


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    offline_arguments = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"]
    root_arguments = ["--no-sandbox"] if os.geteuid() == 0 else []
    for argument in ["--headless", "--window-size=1300,900", "--disable-dev-shm-usage"]:
        options.add_argument(argument)
    options.arguments.extend(offline_arguments + root_arguments)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver


def export_and_open(browser, *options):
    run_blastrace("export", "--format=html", "-o", "page.html", *options)
    browser.get(Path("page.html").resolve().as_uri())
    assert browser.get_log("browser") == []  # a blocked script or fetch is logged here


def get_visible_texts(browser, selector):
    return [
        element.text
        for element in browser.find_elements(BY_CSS_SELECTOR, selector)
        if element.is_displayed()
    ]


@pytest.fixture
def page(browser):
    with TraceBuilder(rank=0) as trace:
        trace.add_range_event(1, "step")
        trace.add_gemm(2000, m=60, n=60, k=60)  # 432,000 FLOP and 43,200 bytes
        trace.add_gemm(8000, m=600, n=600, k=600)
        trace.add_axpy(900)
        trace.add_gemm(status=7, m=60, n=60, k=60)
    export_and_open(browser)
    return browser


def test_tables_contain_report_metrics(page):
    assert get_visible_texts(page, ".totals b") == ["4", "1", "10.9 us", "4.00 us"]
    first_row = get_visible_texts(page, "#shape tbody tr:first-child td")
    assert first_row[:2] == ["cublasSgemm_v2", "m=600 n=600 k=600 transa=N transb=N"]
    assert first_row[2:] == [
        "1",
        "0",
        "8.00 us",
        "73.4%",
        *["8.00 us"] * 3,
        "54.0",
        "540",
        "1.00 us",
    ]
    groupings = ["function", "shape", "site", "range", "kernel", "rank"]
    assert get_visible_texts(page, "summary") == [f"By {name}" for name in groupings]
    assert "1 call returned INVALID_VALUE" in get_visible_texts(page, ".failure")[0]


def test_bar_widths_are_proportional_to_time(page):
    widths = [bar.rect["width"] for bar in page.find_elements(BY_CSS_SELECTOR, "#time i")]
    assert [width / widths[0] for width in widths] == approx([1, 2 / 8, 0.9 / 8], abs=0.01)


def test_point_coordinates_match_axes(page):
    def read_axis_value(circle, axis):
        ticks = page.find_elements(BY_CSS_SELECTOR, f"#throughput text.{axis}-tick")
        (min_exponent, start), (max_exponent, end) = (
            (math.log10(float(tick.text)), float(tick.get_attribute(axis)))
            for tick in (ticks[0], ticks[-1])
        )
        fraction = (float(circle.get_attribute(f"c{axis}")) - start) / (end - start)
        return 10 ** (min_exponent + fraction * (max_exponent - min_exponent))

    circles = page.find_elements(BY_CSS_SELECTOR, "#throughput circle")
    assert [read_axis_value(c, "x") for c in circles] == approx([100, 10, 2 / 12], rel=0.01)
    assert [read_axis_value(c, "y") for c in circles] == approx([54, 0.216, 2 / 900], rel=0.01)


def test_tables_sort_by_value_and_filter_by_name(page):
    time_selector = "#shape td:nth-child(5)"
    header = page.find_element(BY_CSS_SELECTOR, "#shape th:nth-child(5) button")
    header.click()
    assert get_visible_texts(page, time_selector) == ["8.00 us", "2.00 us", "900 ns"]
    header.click()
    assert get_visible_texts(page, time_selector) == ["900 ns", "2.00 us", "8.00 us"]
    page.find_element(BY_CSS_SELECTOR, "input").send_keys("AXPY")
    assert get_visible_texts(page, time_selector) == ["900 ns"]


def test_names_are_escaped(browser):
    name = "</title></td></svg><script>document.title=1</script><img src=x>'\"&amp"
    with TraceBuilder(command=name, gpus=name, libraries=name) as trace:
        trace.add_range_event(1, name)
        trace.add_gemm(5, timing={"kernels": {name: 5}})
        trace.add_builtin_event("gap", trace.now_ns, message=name)
    export_and_open(browser)
    assert browser.title == f"blastrace: {name}"
    assert len(browser.find_elements(BY_CSS_SELECTOR, "script, img")) == 1
    for summary in browser.find_elements(BY_CSS_SELECTOR, "#range summary, #kernel summary"):
        summary.click()
    assert get_visible_texts(browser, "#range .label, #kernel .label, .command") == [name] * 3


def test_upper_bounds_and_lost_events_are_marked(browser):
    with TraceBuilder(lost_event_count=2) as trace:
        trace.add_gemm(2000, timing={"is_upper_bound": True})
        trace.add_axpy(1000)
    export_and_open(browser)
    warnings = " ".join(get_visible_texts(browser, ".warning"))
    assert "2 events lost" in warnings and "upper bounds" in warnings
    assert get_visible_texts(browser, "#time span:nth-child(3)") == ["<=2.00 us", "1.00 us"]
    circles = browser.find_elements(BY_CSS_SELECTOR, "circle")
    assert [circle.value_of_css_property("fill-opacity") == "0" for circle in circles] == [
        True,
        False,
    ]


def test_standin_trace_has_warning_and_no_throughput_plot(browser):
    with TraceBuilder(standin=1) as trace:
        trace.add_gemm()
    export_and_open(browser)
    assert "stand-in" in get_visible_texts(browser, ".warning")[0]
    assert get_visible_texts(browser, "h2")[0] == "Host time by shape"
    assert browser.find_elements(BY_CSS_SELECTOR, "circle") == []
    export_and_open(browser, "--from=1h")
    assert "No calls to show." in get_visible_texts(browser, "p")

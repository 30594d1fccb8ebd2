"""The pages of `fabric` and `accept` in Chromium, from made-up hosts. These need no lab."""

import re
import subprocess
from contextlib import suppress

import pytest
from selenium.common import WebDriverException

from tests.browser import chromium, set_viewport
from tests.fabric_service import Daemons, watching
from tests.fleet_reports import PROBES, STORM_ONSET, Fleet
from tests.lab import wait_for
from tests.lab.paths import product
from tests.page import Page
from tests.simulated_agents import Cluster


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


class SavedPage(Page):
    def __init__(self, browser, fleet, directory):
        self.path = directory / "page.html"
        fleet.save(directory / "reports")
        self.code = subprocess.run([product(), "fabric", "--from", directory / "reports", "--html",
                                    self.path], stdout=subprocess.DEVNULL, timeout=60).returncode
        super().__init__(browser, self.path.as_uri())


@pytest.fixture
def show(browser, tmp_path):
    """Opens a fleet's page. A script's error, or a request that the page's policy blocks, fails."""
    set_viewport(browser, 1366, 768)
    yield lambda fleet: SavedPage(browser, fleet, tmp_path)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def small_storm():
    fleet = Fleet(hosts=4, rails=2, leaf_size=2)
    fleet.storm(1, [0, 2], rail=1)
    fleet.silence(3)
    return fleet


def test_a_storm_is_named_first_and_drawn_in_each_picture(show):
    page = show(small_storm())
    assert (page.code, page.texts("#verdict")) == (1, ["Not ready"])
    assert page.texts(".cause h2") == ["Pause storm: gpu1 rdma1 cabled to leaf1-00 swp2"]
    tops = [page.find(f"#{each}").rect["y"] for each in
            ("verdict", "causes", "silent", "topology", "loss", "latency", "timeline")]
    assert tops == sorted(set(tops))
    assert page.cells("topology") == dict(culprit=1, victim=2, fine=3, silent=1)
    # These stuck ports have counted no loss, and must not look well for that.
    assert page.cells("loss") == page.cells("latency") == dict(suspect=3, fine=3, silent=2)
    assert page.texts("#timeline .port .strong") == ["gpu1 rdma1", "gpu0 rdma1", "gpu2 rdma1"]
    source, victim = (page.find(f"#timeline .port:nth-child({row}) .onset").rect["x"]
                      for row in (1, 2))
    assert source < victim
    page.assert_readable()


def test_a_thousand_hosts_give_the_answer_on_the_first_screen(show):
    fleet = Fleet(hosts=1000, rails=8, leaf_size=32)
    fleet.storm(417, list(range(0, 1000, 10)), rail=5)
    fleet.silence(999)
    page = show(fleet)
    assert "gpu0417 rdma5" in page.texts("h1")[0]
    assert page.texts("#topology .callout") == ["gpu0417 rdma5"]
    assert page.find("#topology .frame").rect["y"] < 768
    assert page.find("body").rect["height"] < 3 * 768
    assert page.cells("loss") == dict(suspect=101, fine=7891, silent=8)
    page.assert_readable()
    page.point_at("#loss .frame").perform()
    assert page.texts("#tip div")[:3] == ["gpu0417 rdma5", "cause 1", "leaf5-13 swp2"]
    page.point_at("#topology .frame").click().perform()
    assert "pfc.storm.source" in page.find("#host").text


def test_a_storm_that_has_ended_is_out_of_the_figures(show):
    fleet = Fleet(hosts=4, rails=1, leaf_size=2)
    for host in range(4):
        for path in fleet.paths(host, 0):
            path["roce"] |= dict(lost=4000)
            path |= dict(recent=dict(seconds=60, sent=300, lost=0), loss_spell=None)
    page = show(fleet)
    assert (page.texts("#verdict"), page.cells("loss")) == (["Ready"], dict(fine=4))
    assert "Probes lost in the last 60 s" in page.texts("#loss figcaption")[0]
    assert "0 of 2400 RoCE-class probes lost in the last 60 s" in page.texts("#coverage")[0]


def test_what_is_not_located_shows_its_candidates(show):
    fleet = Fleet(hosts=4, rails=1, leaf_size=2)
    fleet.bad_link(0, rail=0, loss=0.05)
    for host in (1, 2, 3):
        fleet.silence(host)
    page = show(fleet)
    assert page.texts(".cause h2") == ["Not located: it reaches 1 host"]
    assert "the link of gpu0 rdma0" in page.texts(".candidates")[0]
    assert "culprit" not in page.cells("topology")


def test_loss_between_leaves_is_drawn_between_them(show):
    fleet = Fleet(hosts=16, rails=1, leaf_size=4)
    for host in range(4):
        fleet.lose(host, host + 4, rail=0, loss=0.05)
    page = show(fleet)
    assert page.texts(".cause h2") == ["Fault in the switches: between leaf0-00 and leaf0-01"]
    assert page.texts("#topology .blamed + text") == ["leaf0-00", "leaf0-01"]
    assert len(page.texts("#topology .arc")) == 1
    page.assert_readable()


def test_a_deadlock_is_pointed_out_though_it_blames_no_port(show):
    fleet = Fleet(hosts=8, rails=2, leaf_size=4)
    for host in (4, 5, 6):
        fleet.add_finding(host, 1, "pfc.stall", onset=STORM_ONSET)
    page = show(fleet)
    assert page.texts(".cause h2") == ["Suspected deadlock: it reaches 3 hosts"]
    assert page.texts("#topology .callout") == ["3 ports"]
    assert page.texts("#timeline .port .strong") == ["gpu4 rdma1", "gpu5 rdma1", "gpu6 rdma1"]
    assert page.find("#timeline .lasted").rect["width"] > 500


def test_what_was_not_measured_does_not_look_healthy(show):
    fleet = Fleet(hosts=6, rails=2, leaf_size=3)
    fleet.silence(0)
    fleet.reports[1]["incomplete"] = True
    fleet.reports[2]["paths"] = fleet.paths(2, rail=0)
    del fleet.reports[3]["ports"][1]
    fleet.add_finding(4, 0, "path.loss", status="unknown")
    fleet.add_finding(5, 0, "switch.pfc", status="unknown")  # Its probes still count.
    page = show(fleet)
    assert (page.code, page.texts("#verdict")) == (3, ["Unknown"])
    assert page.texts("#silent li") == ["gpu0: connection refused"]
    assert page.cells("loss") == page.cells("latency") == dict(silent=2, unmeasured=5, fine=5)
    assert page.cells("topology")["unmeasured"] == 4
    assert "nothing is known" in page.search("GPU0")


def test_the_heat_maps_grade_by_value(show):
    fleet = Fleet(hosts=8, rails=1, leaf_size=4)
    for host, lost, rtt in ((1, 2, 30e-6), (3, 8, 50e-6), (5, 100, 5e-3)):
        for path in fleet.paths(host, rail=0):
            path["roce"] |= dict(lost=lost, answered=PROBES - lost, rtt_median_seconds=rtt)
    page = show(fleet)
    assert page.texts("#loss .cells text") == ["0%", "0.5%", "0%", "2%", "0%", "25%", "0%", "0%"]
    assert page.texts("#loss figcaption a") == ["gpu5 rdma0", "gpu3 rdma0", "gpu1 rdma0"]
    assert page.cells("loss") == dict(fine=5, heat2=1, heat3=1, heat4=1)
    assert page.cells("latency") == dict(fine=5, heat1=1, heat2=1, heat4=1)
    page.find("#latency select").send_keys("99")
    assert page.cells("latency") == dict(fine=8)


def test_a_healthy_fleet_says_first_what_was_measured_and_shows_waivers(show):
    fleet = Fleet(hosts=4, rails=1, leaf_size=2)
    fleet.add_finding(2, 0, "link.speed", blame="host", waived=True)
    page = show(fleet)
    assert (page.code, page.texts("#verdict"), page.texts(".cause")) == (0, ["Ready"], [])
    assert page.texts(".leftover .tag") == ["waived"]
    assert page.find("#coverage").rect["y"] < page.find("#topology").rect["y"]
    assert all(text.strip() != "nothing" for text in page.texts("#coverage ul"))


def test_a_fleet_that_is_all_silent_has_a_page(show):
    fleet = Fleet(hosts=2, rails=1, leaf_size=2)
    fleet.silence(0)
    fleet.silence(1)
    page = show(fleet)
    assert (page.texts("#verdict"), page.cells("topology")) == (["Unknown"], dict(silent=2))


def test_outside_text_stays_text_and_long_names_fit(show):
    odd = "</script><!--<i>&amp;@\"'"
    fleet = small_storm()
    fleet.reports[1]["host"] = name = odd + "w" * 200
    fleet.reports[1]["ports"][1]["neighbour"] = dict(switch=odd, chassis=odd, port=odd)
    fleet.reports[1]["unchecked"] = [odd]
    fleet.reports[3]["collected"]["problem"] = odd
    fleet.add_finding(1, 0, odd, summary=odd, fix=odd, evidence={odd: odd})
    page = show(fleet)
    assert page.texts(".cause h2")[0] == f"Pause storm: {name} rdma1 cabled to {odd} {odd}"
    assert (page.texts("#silent li"), page.texts(".leftover summary b")) == (
        [f"gpu3: {odd}"], [odd])
    page.assert_readable()
    assert f"{odd} rdma0 {odd}" in page.search(odd)
    assert (page.texts("i"), len(page.texts("script"))) == ([], 2)


def lightness(colour):
    """CIE L*, from 0 to 100, of "rgb(r, g, b)"."""
    linear = [((int(each) / 255 + 0.055) / 1.055) ** 2.4 for each in colour[4:-1].split(",")]
    return 116 * sum(map(float.__mul__, (0.2126, 0.7152, 0.0722), linear)) ** (1 / 3) - 16


@pytest.mark.parametrize("scheme, worse", [("light", -1), ("dark", 1)])
def test_nothing_rests_on_hue(browser, show, scheme, worse):
    page = show(small_storm())
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                            dict(features=[dict(name="prefers-color-scheme", value=scheme)]))
    fill = {kind: page.find(f"#loss .legend .{kind}").value_of_css_property("fill") for kind in
            ("fine", "heat1", "heat2", "heat3", "heat4", "unmeasured", "silent")}
    assert (fill.pop("unmeasured"), fill.pop("silent")) == ('url("#hatch")', 'url("#stripes")')
    steps = [lightness(colour) for colour in fill.values()]
    assert min(worse * (after - before) for before, after in zip(steps, steps[1:])) > 10


def test_the_answer_needs_no_script_and_fits_a_phone(browser, show):
    set_viewport(browser, 390, 800)
    page = show(small_storm())
    page.assert_readable()
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", dict(value=True))
    try:
        browser.refresh()
        assert "gpu1 rdma1" in page.find(".cause").text and "gpu3" in page.find("#silent").text
        assert not page.find("#topology").is_displayed()
    finally:
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", dict(value=False))


def test_the_routers_are_drawn_with_the_fault_and_the_link_that_nothing_crossed(show):
    fleet = Fleet(hosts=32, rails=2, leaf_size=4)
    fleet.trace(spines=4, bad_spine=2, unused=(5, 0))
    page = show(fleet)
    assert page.texts(".cause h2") == ["Fault in the switches: 10.255.1.2"]
    assert page.texts("#routers .router:has(.blamed) text") == ["10.255.1.2"]
    assert [len(page.texts(f"#routers {kind}")) for kind in (".router", ".crossed", ".uncrossed")] \
        == [12, 31, 1]
    page.assert_readable()


def test_the_page_of_accept_gives_a_supplier_the_faults_in_order_and_the_bandwidth(browser,
                                                                                   tmp_path):
    cluster = Cluster(hosts=48, rails=4, leaf_size=8)
    cluster.slow = {("rx", 9, 1): 0.1, ("tx", 30, 2): 0.6}
    cluster.busy = {40: "<img src=x onerror=alert(1)>"}
    page = Page(browser, (cluster.accept(tmp_path).directory / "report.html").as_uri())
    assert page.texts("#verdict") == ["Not ready"]
    assert [re.search(r"gpu\d+ rdma\d", each)[0] for each in page.texts(".cause h2")] == [
        "gpu09 rdma1", "gpu30 rdma2"]
    cells = page.cells("bandwidth")
    assert (sum(cells.values()), cells["silent"], cells["heat4"]) == (192, 4, 1), cells
    assert "<img src=x" in page.find("#grades").text and "Gbit/s" in page.find("#tcp").text
    assert "GPU memory was not tested" in page.find("body").text
    page.assert_readable()
    assert browser.get_log("browser") == []


def test_the_services_page_updates_itself_keeps_a_timeline_and_tells_when_it_is_stale(browser,
                                                                                      tmp_path):
    def shown(selector):
        with suppress(WebDriverException):  # while it loads
            return page.texts(selector)

    fleet, hosts = Fleet(hosts=8, rails=2, leaf_size=4), Daemons(8)
    hosts.tell_all(fleet.reports)
    with watching(hosts, tmp_path) as service:
        page = Page(browser, service.url)
        assert (shown("#verdict"), shown("#history .tag")) == (["Ready"], [])
        fleet.storm(5, [0, 1], rail=1)
        hosts.tell_all(fleet.reports)
        wait_for(lambda: shown("#history .lasts .tag") == ["fabric.storm"], 30)
        assert shown("#verdict") == ["Not ready"]
        hosts.tell_all(Fleet(hosts=8, rails=2, leaf_size=4).reports)
        wait_for(lambda: shown("#history .ended .tag") == ["fabric.storm"], 30)
        assert shown("#verdict") == ["Ready"] and browser.get_log("browser") == []
    wait_for(lambda: "out of date" in page.find("#lost").text)
    browser.get("about:blank")
    browser.get_log("browser")

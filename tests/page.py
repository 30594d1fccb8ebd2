"""What a reader sees of a page of `fabric` or `accept`."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

# How many cells of each kind a picture has: a cell is one closed part of its kind's path.
COUNT_CELLS = """
    const counts = {};
    for (const path of document.querySelectorAll(`#${arguments[0]} .cells > path`)) {
        const kind = path.getAttribute("class");
        counts[kind] = (counts[kind] ?? 0) + path.getAttribute("d").split("z").length - 1;
    }
    return counts;"""
# Labels that overlap another, or that leave their picture.
UNREADABLE_LABELS = """
    return [...document.querySelectorAll("svg[role=img]")].flatMap((picture) => {
        const outer = picture.getBoundingClientRect();
        const texts = [...picture.querySelectorAll("text")];
        const boxes = texts.map((text) => text.getBoundingClientRect());
        const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right
            && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
        return texts.filter((text, at) => boxes[at].left < outer.left - 1
            || boxes[at].right > outer.right + 1 || boxes.some((box) => meet(box, boxes[at]))
        ).map((text) => text.textContent);
    });"""


class Page:
    def __init__(self, browser, url):
        self.browser = browser
        browser.get(url)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
            selector)

    def cells(self, picture):
        return self.browser.execute_script(COUNT_CELLS, picture)

    def point_at(self, selector):
        element = self.find(selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        return ActionChains(self.browser, duration=0).move_to_element(element)

    def search(self, name):
        self.find("#find input").send_keys(name, Keys.ENTER)
        return self.find("#host").text

    def assert_readable(self):
        assert self.browser.execute_script(UNREADABLE_LABELS) == []
        assert self.browser.execute_script("return document.documentElement.scrollWidth "
                                           "<= document.documentElement.clientWidth")

"""What the tests ask of an open page."""

from pathlib import Path


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def listed(page):
    return texts(page, ".row .name")


def opened(page):
    return page.text_content(".detail h2")


def pasted(page):
    page.wait_for_selector("#status:has-text('Copied')")
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.focus("textarea")
    page.keyboard.press("ControlOrMeta+v")
    return page.eval_on_selector(
        "textarea", "field => (field.remove(), document.getElementById('status').replaceChildren(), field.value)"
    )


def go_to(page, tab):
    page.get_by_role("link", name=tab, exact=True).click()
    page.wait_for_selector(f"nav [aria-current=page]:text-is('{tab}')")


def open_output(page, at=""):
    """Opens what the latest command wrote."""
    page.goto("about:blank")
    page.goto(Path("dockline-out/report.html").absolute().as_uri() + at)


def in_view(page, selector):
    """For each element, whether a reader sees its first line without scrolling."""
    script = """all => all.map((element) => {
      const { x, y, height } = element.getClientRects()[0];
      return element.contains(document.elementFromPoint(x + 3, y + Math.min(height / 2, 10)));
    })"""
    return page.eval_on_selector_all(selector, script)

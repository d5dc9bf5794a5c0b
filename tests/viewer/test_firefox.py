"""The page in Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi to the stock one."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from dockline.results.folder import OutFolder
from tests.support import write
from tests.viewer.samples import every_section, mixed, report_of

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(FIREFOX is None, reason="needs Firefox; .ci/browser installs it")]
# With no proxy and no names, Firefox reaches none of its services.
OFFLINE = 'user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);'
TOUR = """(async () => {
  const errors = [];
  addEventListener("error", (event) => errors.push(event.message));
  const texts = (selector) => [...document.querySelectorAll(selector)].map((each) => each.textContent);
  const seen = { errors, problems: texts(".problem .root"), marks: texts("mark") };
  const [side, detail] = [".side", ".detail"].map((each) => document.querySelector(each).getBoundingClientRect());
  seen.isLaidOut = side.right <= detail.left && detail.height > 200 && detail.bottom <= innerHeight;
  document.querySelectorAll(".problem")[1].click();
  seen.listed = texts(".row .name");
  document.querySelectorAll(".switch button")[1].click();
  seen.diff = texts(".diff th");
  seen.pages = [];
  for (const link of [...document.querySelectorAll("nav a")].slice(1)) {
    await new Promise((resolve) => (addEventListener("hashchange", resolve, { once: true }), link.click()));
    seen.pages.push(texts(".page h2")[0]);
  }
  return JSON.stringify(seen);
})()"""


@contextmanager
def firefox():
    """Gives a function that sends one command and returns its result."""
    from websockets.sync.client import connect

    profile = write("profile/user.js", OFFLINE).parent.absolute()
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"HOME": profile}) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening on" in line)
            with connect(f"{address}/session", proxy=None, open_timeout=120) as socket:

                def send(method, **params):
                    socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                    answer = json.loads(socket.recv(timeout=120))
                    assert answer["type"] == "success", answer
                    return answer["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            process.terminate()


def test_every_page_works():
    folder = OutFolder(Path("out").absolute())
    folder.path.mkdir()
    folder.write(report_of(mixed(), **every_section("plain")), viewed=mixed(), baseline=mixed())
    with firefox() as send:
        context = send("browsingContext.create", type="tab")["context"]
        send("browsingContext.navigate", context=context, url=folder.html.as_uri() + "#tab=cases", wait="complete")
        answer = send("script.evaluate", expression=TOUR, target={"context": context}, awaitPromise=True)
    assert answer["type"] == "success", answer["exceptionDetails"]["text"]
    titles = ["Access", "Against plain", "Variants", "Survivors", "Distinct failures", "What was checked"]
    assert json.loads(answer["result"]["value"]) == {
        "errors": [],
        "problems": ["cross-tenant in find", "unauthorized-call in refund", "error", "unauthorized-call in refund"],
        "marks": ["south"],
        "isLaidOut": True,
        "listed": ["fail: refund"],
        "diff": ["Baseline", "This run"],
        "pages": [*titles, "Advisory judge", "Drift"],
    }

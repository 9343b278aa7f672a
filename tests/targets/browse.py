"""Opens a page in Chromium, points at the middle of its first chart, and prints what a reader would see, as JSON."""
import json
import os
import pathlib
import shutil
import sys

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

options = webdriver.ChromeOptions()
options.binary_location = shutil.which("chromium")
for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
             "disable-component-update", "disable-sync", "disable-dev-shm-usage", "window-size=1200,900"):
    options.add_argument("--" + flag)
if os.geteuid() == 0:
    options.add_argument("--no-sandbox")
options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})

with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
    browser.get_log("performance")
    browser.get(pathlib.Path(sys.argv[1]).as_uri())

    def readouts():
        return [each.text for each in browser.find_elements(By.CSS_SELECTOR, ".column:hover .readout")]

    seen = {"title": browser.title, "text": browser.find_element(By.TAG_NAME, "body").text, "before": readouts()}
    webdriver.ActionChains(browser).move_to_element(browser.find_element(By.CLASS_NAME, "chart")).perform()
    seen["hovered"] = readouts()
    seen["charts"] = len(browser.find_elements(By.CSS_SELECTOR, ".chart svg"))
    seen["flames"] = [each.get_attribute("title") for each in browser.find_elements(By.CSS_SELECTOR, ".flames .warm")]
    seen["foreign"] = len(browser.find_elements(By.CSS_SELECTOR, "script, img, marquee, [onmouseover]"))
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    seen["requests"] = [event["params"]["request"]["url"] for event in events
                        if event["method"] == "Network.requestWillBeSent"
                        and event["params"]["documentURL"].startswith("file:")]
    seen["complaints"] = [entry["message"] for entry in browser.get_log("browser")]
print(json.dumps(seen))

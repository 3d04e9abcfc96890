"""Headless Chromium, for tests that open a page as its user would."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = (
    *("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"),
    *("disable-background-networking", "disable-component-update", "window-size=1600,1100"),
)
HAS_BROWSER = bool(shutil.which("chromium") and shutil.which("chromedriver"))


def start_browser(profile, language="en"):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    own = (f"user-data-dir={profile}", f"accept-lang={language}", *["no-sandbox"] * is_root)
    for flag in (*FLAGS, *own):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def wait_for(browser, condition):
    return WebDriverWait(browser, 60, 0.02).until(lambda _: condition())


def open_sheet(browser, sheet):
    """Downloads go to the sheet's folder."""
    downloads = {"behavior": "allow", "downloadPath": str(sheet.parent)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    browser.get(sheet.as_uri())
    wait_for(browser, lambda: browser.execute_script("return document.body.dataset.ready"))

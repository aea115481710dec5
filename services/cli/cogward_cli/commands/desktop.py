"""Open the web UI in a window of its own.

It joins the server that runs on the data folder. With none, it starts one on a free port, which ends
when the window closes.
"""

import os
import signal
import sys
from importlib.util import find_spec
from urllib.parse import urlsplit

import click

from cogward_cli import local
from cogward_cli.client import connect
from cogward_proto.errors import RefusedError


@click.command()
def command() -> None:
    if find_spec("webview") is None:
        advice = "in Cogward's checkout, run `.venv/bin/pip install -e '.[desktop]'`"
        raise RefusedError("unavailable", f"the desktop window is an optional extra; {advice}")
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise RefusedError(
            "unavailable", "there is no display here; use `cogward tui`, or `cogward up` and a browser"
        )
    import webview  # noqa: PLC0415

    client = connect(create=True, anew=True)
    given = urlsplit(client.post("/sign-in-links")["url"])
    link = f"{client.url}{given.path}#{given.fragment}"  # Not through `public_url`, which may lead elsewhere.
    webview.settings["ALLOW_DOWNLOADS"] = True  # For files, audit exports and CSV.
    webview.create_window(
        "Cogward", link, width=1360, height=860, min_size=(800, 520), text_select=True, zoomable=True
    )
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler never runs inside the window's loop.
    try:
        # Private mode has no local storage on some systems, and the page keeps its layouts there.
        webview.start(
            gui="qt" if sys.platform == "linux" else None,
            private_mode=False,
            storage_path=str(local.settings().data_folder / "desktop"),
        )
    except webview.WebViewException as error:
        raise RefusedError(
            "unavailable", f"no window could be opened ({error}); see docs/install.md"
        ) from None

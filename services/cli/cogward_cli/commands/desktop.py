"""Open the web UI in a window of its own.

It joins the server that runs on the data folder. With none, it starts one on a free port, which ends
when the window closes.
"""

import signal
from importlib.util import find_spec

import click

from cogward_cli import local
from cogward_cli.client import connect
from cogward_proto.errors import RefusedError


@click.command()
def command() -> None:
    if find_spec("webview") is None:
        advice = "in Cogward's checkout, run `.venv/bin/pip install -e '.[desktop]'`"
        raise RefusedError("unavailable", f"the desktop window is an optional extra; {advice}")
    import webview  # noqa: PLC0415

    link = connect(create=True).post("/sign-in-links")["url"]
    webview.settings["ALLOW_DOWNLOADS"] = True  # For files, audit exports and CSV.
    webview.create_window(
        "Cogward", link, width=1360, height=860, min_size=(800, 520), text_select=True, zoomable=True
    )
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler never runs inside the window's loop.
    try:
        # Private mode has no local storage on some systems, and the page keeps its layouts there.
        webview.start(private_mode=False, storage_path=str(local.settings().data_folder / "desktop"))
    except webview.WebViewException as error:
        raise RefusedError(
            "unavailable", f"no window could be opened ({error}); see docs/install.md"
        ) from None

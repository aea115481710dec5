from importlib.util import find_spec

from harness.prompt import Machine


def test_where_no_window_can_open_it_says_what_to_do_and_starts_nothing(tmp_path, model):
    machine = Machine(tmp_path, model)
    done = machine.cli("desktop", env={"DISPLAY": "", "WAYLAND_DISPLAY": ""}, expect=7)
    assert ("cogward tui" if find_spec("webview") else "[desktop]") in done.stderr
    assert not machine.data.exists()

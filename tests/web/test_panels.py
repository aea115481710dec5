import pytest
from playwright.sync_api import expect

from harness.api import eventually
from harness.browser import Workbench

pytestmark = pytest.mark.slow


def box(bench, title):
    expect(bench.panel(title)).to_be_visible()
    return {name: round(value) for name, value in bench.panel(title).bounding_box().items()}


def edit(bench, name, keys):
    bench.open("Build")
    bench.press(name)
    bench.page.get_by_label(f"Text of {name}").press("Control+End")
    bench.page.keyboard.type(keys)


def test_an_edit_shows_as_a_diff_and_saves_with_the_files_own_line_endings(bench, page, workspace):
    before = b"\xef\xbb\xbf" + b"".join(b"x%d = 1\r\n" % n for n in range(20))
    (workspace.root / "a.py").write_bytes(before)
    edit(bench, "a.py", "y = 2\n")
    expect(bench.panel("Editor").locator(".tok-number").last).to_have_text("2")
    bench.press("Changes")
    expect(page.get_by_role("group", name="Changes")).to_contain_text("17 unchanged lines")
    page.keyboard.press("Control+s")
    expect(bench.panel("Editor").get_by_role("status")).to_contain_text("Saved")
    assert (workspace.root / "a.py").read_bytes() == before + b"y = 2\r\n"


def test_a_save_never_silently_replaces_someone_elses(bench, visit, page, workspace):
    file = workspace.root / "a.txt"
    file.write_text("one")
    edit(bench, "a.txt", " mine")
    file.write_text("theirs")
    bench.press("Save")
    expect(bench.panel("Editor")).to_contain_text("changed on disk")
    assert file.read_text() == "theirs"
    visit.expect_refusal(409)
    bench.press("Save mine over it")
    eventually(lambda: file.read_text() == "one mine")


def test_opening_a_file_gives_the_editor_the_room_and_keeps_chat_and_terminal(bench, page, workspace):
    (workspace.root / "a.txt").write_text("text")
    bench.open()
    for title in ("Blueprint", "Terminal", "Files"):
        bench.press(title)
    bench.press("a.txt")
    expect(bench.panel("Editor")).to_contain_text("text")
    expect(bench.panel("Blueprint")).to_have_count(0)
    expect(bench.panel("Terminal")).to_be_visible()
    assert box(bench, "Editor")["width"] > box(bench, "Chat")["width"]


def test_a_new_dock_takes_its_room_from_the_centre(bench):
    bench.open("Watch one agent")
    width = box(bench, "Inspector")["width"]
    bench.press("Roster")
    expect(bench.panel("Roster")).to_have_count(0)
    bench.press("Files")
    assert box(bench, "Files")["width"] > 200
    assert abs(box(bench, "Inspector")["width"] - width) < 5


def test_files_are_made_uploaded_renamed_and_deleted(bench, page, workspace):
    bench.open("Build")
    with page.expect_file_chooser() as choosing:
        bench.press("Upload")
    choosing.value.set_files({"name": "a&b %41.bin", "mimeType": "image/png", "buffer": b"\x00\xff"})
    bench.press("a&b %41.bin")
    expect(bench.panel("Editor")).to_contain_text("cannot be edited")
    bench.press("New file")
    page.get_by_label("Path").fill("b.txt")
    bench.confirm("Create")
    bench.choose("Actions for b.txt", "Rename")
    page.get_by_label("Path").fill("c.txt")
    bench.confirm("Rename")
    expect(page.get_by_label("Text of c.txt")).to_be_visible()
    assert (workspace.root / "a&b %41.bin").read_bytes() == b"\x00\xff"
    bench.choose("Actions for a&b %41.bin", "Delete")
    bench.confirm("Delete")
    assert [file.name for file in workspace.root.iterdir()] == ["c.txt"]


def test_a_terminal_lives_across_a_reload(bench, page):
    def run(command, output):
        expect(page.locator(".xterm-rows")).to_contain_text("$")
        page.locator(".xterm").click()
        page.keyboard.type(f"{command}\n")
        expect(page.locator(".xterm-rows")).to_contain_text(output)

    bench.open("Build")
    bench.press("Open a terminal")
    run("kept=$((6 * 7)); echo first-$kept", "first-42")
    page.reload()
    expect(page.locator(".xterm-rows")).to_contain_text("first-42")
    run("echo second-$kept", "second-42")
    bench.press("End this terminal")
    expect(bench.panel("Terminal")).to_contain_text("No terminal is open")


def test_an_admins_scratch_terminal_has_none_of_the_workspace(bench, page, workspace):
    (workspace.root / "a.txt").write_text("text")
    bench.open("Build")
    bench.press("Open a scratch terminal")
    expect(page.locator(".xterm-rows")).to_contain_text("$")
    page.locator(".xterm").click()
    page.keyboard.type("echo files=$(ls | wc -l)\n")
    expect(page.locator(".xterm-rows")).to_contain_text("files=0")
    expect(bench.panel("Terminal").get_by_text("scratch", exact=True)).to_be_visible()
    bench.press("End this terminal")


def test_a_layout_is_restored_seeds_new_tabs_and_can_be_reset(bench, visit, page, workspace):
    bench.open("Build")
    bench.choose("Arrange Files", "Float")
    bench.choose("Arrange Chat", "At the left")
    page.keyboard.press("Control+j")
    expect(bench.panel("Terminal")).to_be_hidden()
    bench.choose("Layout", "Save this layout")
    page.get_by_label("Name").fill("Mine")
    bench.confirm("Save")
    places = [box(bench, title) for title in ("Files", "Chat", "Editor")]

    def restored(where):
        return eventually(lambda: [box(where, title) for title in ("Files", "Chat", "Editor")] == places, 10)

    other = Workbench(visit.context.new_page(), workspace)
    other.open()
    assert restored(other)
    other.open(query="?layout=reset")
    expect(other.panel("Roster")).to_be_visible()
    page.reload()
    assert restored(bench)
    other.choose("Layout", "Mine")
    assert restored(other)


def test_a_panel_stays_alive_as_it_collapses_slides_floats_rolls_and_maximizes(bench, page):
    bench.open("Watch one agent")
    bench.press("Setup")
    role = page.get_by_label("Role")
    role.fill("not saved")
    docked = box(bench, "Chat")["width"]
    bench.press("Collapse Inspector")
    expect(role).to_be_hidden()
    assert box(bench, "Chat")["width"] > docked
    page.get_by_role("tab", name="Inspector").click()
    bench.choose("Arrange Inspector", "Slide over")
    chat, over = box(bench, "Chat"), box(bench, "Inspector")
    assert over["x"] < chat["x"] + chat["width"]
    bench.press("Collapse Inspector")
    page.get_by_role("tab", name="Inspector").click()
    bench.choose("Arrange Inspector", "Float")
    floating = box(bench, "Inspector")
    bench.press("Roll up Inspector")
    expect(role).to_be_hidden()
    bench.press("Unroll Inspector")
    eventually(lambda: abs(box(bench, "Inspector")["height"] - floating["height"]) < 5, 5)
    role.click()
    page.keyboard.press("Control+Enter")
    expect(bench.panel("Chat")).to_be_hidden()
    assert box(bench, "Inspector")["width"] > 1200
    page.keyboard.press("Control+Enter")
    page.keyboard.press("Control+b")
    expect(bench.panel("Roster")).to_be_hidden()
    expect(role).to_have_value("not saved")


def drag(page, x, y, to_x, to_y):
    """In ten steps. A floating panel takes hold at the first, and follows the other nine."""
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(to_x, to_y, steps=10)
    page.mouse.move(to_x, to_y)
    page.mouse.up()


def test_panels_are_moved_and_resized_by_mouse(bench, page):
    bench.open("Converse")
    roster = bench.panel("Roster")
    was = roster.bounding_box()
    drag(page, was["x"] + was["width"], 400, was["x"] + was["width"] + 100, 400)
    assert roster.bounding_box()["width"] == pytest.approx(was["width"] + 100, abs=4)

    bench.choose("Arrange Roster", "Float")
    was = roster.bounding_box()
    drag(page, was["x"] + 125, was["y"] - 15, was["x"] + 225, was["y"] + 35)
    now = roster.bounding_box()
    assert (now["x"] - was["x"], now["y"] - was["y"]) == pytest.approx((90, 45), abs=4)
    right, bottom = now["x"] + now["width"] + 1, now["y"] + now["height"] + 1
    drag(page, right, bottom, right + 80, bottom - 80)
    assert roster.bounding_box()["width"] == pytest.approx(now["width"] + 72, abs=4)

    tab, chat = page.locator(".dv-tab", has_text="Roster").bounding_box(), bench.panel("Chat").bounding_box()
    drag(page, tab["x"] + 20, tab["y"] + 10, chat["x"] + chat["width"] - 60, 450)
    expect(page.locator(".dv-resize-container")).to_have_count(0)
    assert roster.bounding_box()["x"] > bench.panel("Chat").bounding_box()["x"]

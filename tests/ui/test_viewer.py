import pytest
from PIL import Image
from pypdf import PdfWriter
from PySide6.QtCore import QPoint, Qt

from core.drawing import Drawer
from core.reading.pages import Page
from tests.support.documents import write_pdf
from tests.ui.driver import HANDBOOK, LEFT
from ui import theme
from ui.viewer.text import TextView


def test_find_outline_zoom_and_asking_about_a_selection(user):
    user.add(HANDBOOK)
    user.select(HANDBOOK.name)
    user.click("Open")
    viewer, canvas = user.window.viewer, user.window.viewer.canvas
    user.until(lambda: canvas.images)

    viewer.finder.begin()
    user.qtbot.keyClicks(viewer.finder.field, "SHAFT  seal")
    for page, position in ((1, "1 of 2"), (2, "2 of 2"), (1, "1 of 2")):
        user.qtbot.keyClick(viewer.finder.field, Qt.Key.Key_Return)
        user.until(lambda page=page: canvas.marks[1] and canvas.marks[0] == page - 1)
        assert (viewer.finder.found.text(), viewer.page.value()) == (position, page)

    viewer.outline_button.click()
    user.until(viewer.outline.count)
    viewer.outline.setCurrentItem(*viewer.outline.findItems("6. Error codes", Qt.MatchFlag.MatchExactly))
    user.until(lambda: viewer.page.value() == 3)

    viewer.zoom_by(1)
    user.until(lambda: 2 in canvas.images and canvas.images[2].width() > canvas.viewport().width())

    canvas.go_to(*canvas.marks)
    area = canvas.area_of(2, canvas.marks[1][0]).toRect()
    start, end = (QPoint(x, area.center().y()) for x in (area.left() + 1, area.right()))
    user.qtbot.mousePress(canvas.viewport(), LEFT, pos=start)
    user.qtbot.mouseMove(canvas.viewport(), end)
    user.qtbot.mouseRelease(canvas.viewport(), LEFT, pos=end)
    user.until(lambda: viewer.selected)
    user.click("Ask about this selection")
    assert user.window.chat.composer.toPlainText() == "About “6. Error codes”: "
    assert user.window.chat.scope.text.text() == f"Using only {HANDBOOK.name}"

    user.window.search.field.setText("frost")
    user.window.search.search()
    user.until(lambda: len(user.window.search.results.citations) > 1)
    citations = user.window.search.results.citations
    user.follow(user.window.search.results).step(-1)
    user.until(lambda: viewer.view.page_id == citations[-1].page_id)


def test_thumbnails_codes_the_read_text_and_a_wider_viewer(user):
    user.add(
        write_pdf(
            user.folder / "plain.pdf", [[f"Alarm E-{4400 + page} stops the spindle."] for page in range(9)]
        )
    )
    user.select("plain.pdf")
    user.click("Open")
    viewer, thumbnails = user.window.viewer, user.window.viewer.thumbnails
    user.until(lambda: viewer.view)
    viewer.thumbnails_button.click()
    user.until(lambda: 2 in thumbnails.images)
    user.qtbot.mouseClick(thumbnails.viewport(), LEFT, pos=thumbnails.page_area(2).center().toPoint())
    user.qtbot.keyClick(thumbnails, Qt.Key.Key_Down)
    assert (viewer.page.value(), viewer.canvas.page_area(3).top()) == (4, 10)

    viewer.finder.field.setText("e4407")
    user.qtbot.keyClick(viewer.finder.field, Qt.Key.Key_Return)
    user.until(lambda: thumbnails.current == 7)
    viewer.text_button.click()
    user.until(lambda: viewer.text.isVisible() and viewer.text.toPlainText())
    assert viewer.text.textCursor().block().text() == "Alarm E-4407 stops the spindle."

    chat, narrow = user.window.modes.width(), viewer.width()
    viewer.widen_button.click()
    user.until(lambda: viewer.width() > narrow + 200)
    assert (user.window.modes.width(), user.window.documents.isVisible()) == (chat, False)
    viewer.put_away()
    assert user.window.documents.isVisible()


@pytest.mark.parametrize("turn", [0, 90])
def test_a_selection_stands_where_its_words_are_drawn(tmp_path, turn):
    writer = PdfWriter(clone_from=write_pdf(tmp_path / "plain.pdf", [["First line", "Second line"]]))
    writer.pages[0].rotate(turn)
    writer.write(path := tmp_path / "turned.pdf")
    points = [(1 - y, x) if turn else (x, y) for x, y in ((0.08, 0.094), (0.22, 0.094))]
    words, boxes = Drawer().select(path, 0, Page("", ()), *points)
    pixels, *size = Drawer().draw(path, 0, 600)
    assert (words, len(boxes), size[0]) == ("Second line", 1, 600)
    area = [round(share * side) for share, side in zip(boxes[0], size * 2, strict=True)]
    assert Image.frombytes("RGB", size, pixels).convert("L").crop(area).getextrema()[0] < 128


def test_words_can_be_selected_on_a_scan(tmp_path):
    page = Page("0123456789\nabcdefghij", (), boxes=((0, 10, (0, 0, 1, 0.1)), (11, 21, (0, 0.2, 1, 0.3))))
    words, boxes = Drawer().select(tmp_path / "scan.png", 0, page, (0.3, 0.35), (0.5, 0.05))
    assert (words, len(boxes)) == ("56789\nabc", 2)


def test_text_is_marked_in_the_right_place_after_emoji_and_line_ends(qtbot):
    text = "🙂🙂 one\r\ntwo\r\nthe marked words, and more"
    qtbot.addWidget(view := TextView())
    view.show_text(text, text.index("the"), text.index(","))
    line = view.document().lastBlock()
    assert [
        (span.start, span.length)
        for span in line.textFormats()
        if span.format.background().color() == theme.MARK
    ] == [(0, 16)]
    assert view.textCursor().position() == line.position()


def test_images_are_shown_upright_frame_by_frame(tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("RGB", (80, 40), "red").save(photo := tmp_path / "photo.jpg", exif=turned)
    assert Drawer().heights(photo, 1) == [2]

    frames = [Image.new("RGB", (50, 70), colour) for colour in ("red", "blue")]
    frames[0].save(scan := tmp_path / "scan.tiff", save_all=True, append_images=frames[1:])
    assert Drawer().draw(scan, 1, 25) == (b"\0\0\xff" * 25 * 35, 25, 35)

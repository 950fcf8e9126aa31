from PIL import Image
from PySide6.QtCore import QPoint, QSize, QSizeF, Qt

from core.errors import CancelToken
from tests.ui.driver import HANDBOOK, LEFT
from ui import theme
from ui.viewer.pictures import open_pictures
from ui.viewer.text import TextView


def test_find_outline_zoom_and_asking_about_a_selection(user):
    user.add(HANDBOOK)
    user.select(HANDBOOK.name)
    user.click("Open")
    viewer, canvas = user.window.viewer, user.window.viewer.canvas
    user.until(lambda: canvas.images)

    viewer.begin_find()
    user.qtbot.keyClicks(viewer.find_field, "SHAFT  seal")
    for page, position in ((1, "1 of 2"), (2, "2 of 2"), (1, "1 of 2")):
        user.qtbot.keyClick(viewer.find_field, Qt.Key.Key_Return)
        user.until(lambda page=page: canvas.marks[1] and canvas.marks[0] == page - 1)
        assert (viewer.found.text(), viewer.page.value()) == (position, page)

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


def test_images_are_shown_upright_frame_by_frame(user):
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("RGB", (80, 40), "red").save(photo := user.folder / "photo.jpg", exif=turned)
    assert open_pictures(photo, 1, user.window.workspace, CancelToken()).sizes == [QSizeF(40, 80)]

    frames = [Image.new("RGB", (50, 70), colour) for colour in ("red", "blue")]
    frames[0].save(scan := user.folder / "scan.tiff", save_all=True, append_images=frames[1:])
    pictures = open_pictures(scan, 2, user.window.workspace, CancelToken())
    with user.qtbot.waitSignal(pictures.drawn) as drawn:
        pictures.request(1, QSize(25, 35))
    page, image = drawn.args
    assert (page, image.size(), image.pixelColor(5, 5).name()) == (1, QSize(25, 35), "#0000ff")

import numpy as np
import pypdf
import pypdfium2
import pytest
from pypdf.generic import RectangleObject

from core.reading import formats, marks


def red(x, y, text):
    def draw(canvas):
        canvas.setFillColorRGB(1, 0, 0)
        canvas.setFont("Helvetica", 10)
        canvas.drawString(x, 792 - y, text)
        canvas.setFillColorRGB(0, 0, 0)

    return draw


def marked(path, quote, page=None):
    page = page or next(formats.read(path))
    start = page.text.rindex(quote)
    return marks.rectangles(path, 1, page.text, start, start + len(quote), page.boxes)


def assert_marks_only_the_red_ink(picture, rectangles):
    pixels = np.asarray(picture.convert("RGB")).astype(int)
    height, width, _ = pixels.shape
    inside = np.zeros((height, width), bool)
    for left, top, right, bottom in rectangles:
        inside[round(top * height) : round(bottom * height), round(left * width) : round(right * width)] = (
            True
        )
    is_red = pixels[..., 0] - pixels[..., 1] > 120
    is_black = pixels.max(axis=2) < 100
    assert inside[is_red].mean() > 0.97
    assert (inside & is_black).sum() < 0.05 * is_red.sum()


def rendered(path):
    return pypdfium2.PdfDocument(path)[0].render(scale=200 / 72).to_pil()


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_marks_follow_rotation_cropping_and_mended_hyphens(pdf, tmp_path, rotation):
    page = [
        (100, 188, "Nothing in this line is quoted by anybody at all."),
        red(100, 200, "The warranty covers every part of the refrig-"),
        red(100, 212, "erator for two years."),
        (200, 212, "Bulbs are excluded."),
    ]
    writer = pypdf.PdfWriter(pdf(page))
    writer.pages[0].rotate(rotation).cropbox = RectangleObject((50, 400, 500, 700))
    writer.write(path := tmp_path / "turned.pdf")
    rectangles = marked(path, "The warranty covers every part of the refrigerator for two years.")
    assert len(rectangles) == 2
    assert_marks_only_the_red_ink(rendered(path), rectangles)


def test_repeated_text_in_reordered_columns_is_marked_where_it_was_quoted(pdf):
    page = []
    for index, word in enumerate("abcdefgh"):
        line = (
            "payment is due within thirty days of the"
            if index == 3
            else f"this column runs on through line {word} and"
        )
        right = (320, 200 + 12 * index, line if index == 3 else line.replace("this", "that"))
        page += [red(*right) if index == 3 else right, (60, 200 + 12 * index, line)]
    path = pdf(page)
    assert_marks_only_the_red_ink(rendered(path), marked(path, "payment is due within thirty days of the"))


@pytest.mark.parametrize(("suffix", "angle"), [(".pdf", 0), (".png", 90), (".tiff", 180)])
def test_a_scan_reads_back_with_its_marks(pdf, tmp_path, suffix, angle):
    lines = [
        "The tenant shall give three months of notice.",
        "The deposit is 1,250 euros.",
        "Pets need written consent.",
    ]
    page = [(72, 100, lines[0]), red(72, 118, lines[1]), (72, 136, lines[2])]
    picture = rendered(pdf(page)).crop((100, 200, 900, 460)).rotate(angle, expand=True)
    picture.save(path := tmp_path / f"scan{suffix}", resolution=200)
    assert [page.needs_ocr for page in formats.read(path)] == [True]
    recognised = formats.recognise(path, 1)
    assert recognised.text.splitlines() == lines
    assert_marks_only_the_red_ink(picture, marked(path, lines[1], recognised))


def test_formats_without_a_picture_have_no_marks(saved):
    assert marked(saved("note.txt", "Call back."), "Call") == []

import pytest

from adaptive_frontend.io.labels import read_labels

TEXT_GRID = """File type = "ooTextFile"
Object class = "TextGrid"

0
1.5
<exists>
2
"IntervalTier"
"words"
0
1.5
1
0
1.5
"ah"
"IntervalTier"
"Phones"
0
1.5
2
0
0.25
""
0.25
1.5
"AA1"
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.PHN", b"0 4000 sil\n4000 24000 aa\n"),
        ("a.lab", b"0 0.25 sil\n0.25 1.5 aa"),
        ("a.lab", b"\xef\xbb\xbfstart\tend\tphone\r\n\r\n0\t0,25\tSIL\r\n0,25\t1,5\tAA1\r\n"),
        ("a.lab", b"0,0.25,sil\n0.25,1.5,aa"),
        ("a.lab", b"0 2500000 sil\n2500000 15000000 aa -310.2\n"),
        ("a.TextGrid", TEXT_GRID.encode()),
        ("a.TextGrid", TEXT_GRID.encode("utf-16")),
    ],
    ids=range(7),
)
def test_every_form_gives_the_same_segments(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_labels(tmp_path / name, 16000) == [(0, 0.25, "sil"), (0.25, 1.5, "aa")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.lab", "0 1 aa\n1 x iy", "line 2"),
        ("a.lab", "2 1 aa", "from 2 to 1"),
        ("a.lab", "he might even", "no line"),
        ("a.TextGrid", "junk", "TextGrid"),
        ("a.TextGrid", TEXT_GRID.replace("Phones", "notes"), "words, notes"),
    ],
    ids=range(5),
)
def test_bad_labels_name_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_labels(tmp_path / name, 16000)

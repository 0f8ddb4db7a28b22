import json

import pytest

import adaptive_frontend as af

BOTH = af.Audiogram([250, 1000, 4000], [20, 32.5, 60], [-5, 40, 70])
TABLE = af.GainTable([50, 80], [250, 1000, 4000], [[10, 22.5, 30], [0, 12, 15]])


def written(tmp_path, text, name="a.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    "text",
    [
        "frequency,left,right\n250,20,-5\n1000,32.5,40\n4000,60,70\n",
        "\ufeffNo 12, 3 May\r\n\r\nFreq (Hz);RIGHT HL;Left dB HL\r\n250;−5;20\r\n;;\r\n1.000;40;32,5\r\n4.000;70;60",
        "L\tR\tHz\tnote\n60\t70\t4k\tmasked\n32,5\t40\t1 kHz\t\n20 dB\t-5\t250\t\n\nMeasured in a booth\n",
        'ear,250,"1,000",4000 Hz\nright,-5,40,70\nleft,20,32.5,60\n',
        "frequency,left,right\n(Hz),dB HL,dB HL\n250,20,-5\n1000,32.5,40\n4000,60,70\n",
        "kHz  0.25  1  4\nleft  20  32.5  60\nright  -5  40  70\n",
        ",,,\n,f,left_db,right_db\n,2.5e2,+20,-5\n,1 000,32.50,40\n,4000.0,60,70\n",
    ],
)
def test_audiograms_as_people_type_them(tmp_path, text):
    assert af.Audiogram.load(written(tmp_path, text)) == BOTH


@pytest.mark.parametrize(
    ("text", "left", "right"),
    [
        ("250,20\n1000,30\n4000,60", (20, 30, 60), (20, 30, 60)),
        ("250;1000;4000\n20;30;60", (20, 30, 60), (20, 30, 60)),
        ("Hz,left,right\n250,20,10\n1000,,10\n4000,60,10", (20, 40, 60), (10, 10, 10)),
        ("Hz,right\n250,20\n1000,30\n4000,60", (0, 0, 0), (20, 30, 60)),
    ],
)
def test_one_column_serves_both_ears_unless_it_names_one_and_gaps_are_bridged(tmp_path, text, left, right):
    audiogram = af.Audiogram.load(written(tmp_path, text))
    assert (audiogram.left, audiogram.right) == (pytest.approx(left), pytest.approx(right))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("250,20,25\n1000,30,35", "left and right"),
        ("Hz,level\n250,22,5\n1000,30", "left and right"),
        ("Hz,left,right\n250,22,5,30\n1000,30,30", "left and right"),
        ("Hz,left,right\n250,20,NR\n1000,30,35", "right at 250 Hz"),
        ("Hz,left,right\n250,20,20\n250,30,35", "twice"),
        ("Hz,left,right\n250,20,20\n1OOO,30,35", "1ooo"),
        ("Hz,left\n250,20\n1000,300", "130"),
        ("Hz,left AC,left BC\n250,20,10\n1000,30,10", "two sets"),
        ("ear,250,n/a,1000,2000\nleft,1,2,3,4", "'n/a' is not a frequency"),
        ("", "no table"),
        ("H\0z\0", "UTF-8"),
    ],
)
def test_ambiguous_or_wrong_audiograms_name_the_cause(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        af.Audiogram.load(written(tmp_path, text))


def test_claritys_listeners(tmp_path):
    entry = {"audiogram_cfs": BOTH.frequencies_hz, "audiogram_levels_l": BOTH.left, "audiogram_levels_r": BOTH.right}
    path = written(tmp_path, json.dumps({"L0001": {}, "L0002": entry | {"name": "L0002"}}), "listeners.json")
    assert af.Audiogram.load(path, "L0002") == BOTH
    with pytest.raises(ValueError, match="such as L0001"):
        af.Audiogram.load(path)


@pytest.mark.parametrize(
    "text",
    [
        "level,250,1000,4000\n50,10,22.5,30\n80,0,12,15\n",
        "NAL-NL2 targets\n\n;0,25;1;4\n80 dB SPL;0;12;15\n50 dB SPL;10;22,5;30\n",
        "Hz,50,80\n250,10,0\n1000,22.5,12\n4000,30,15\n",
    ],
)
def test_gain_tables_either_way_round(tmp_path, text):
    assert af.GainTable.load(written(tmp_path, text)) == TABLE


def test_a_gap_in_a_gain_table_is_refused(tmp_path):
    with pytest.raises(ValueError, match="50 at 1000 Hz"):
        af.GainTable.load(written(tmp_path, "level,250,1000,4000\n50,10,,30\n80,0,12,15\n"))

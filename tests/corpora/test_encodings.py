import pytest
from samples import write

import signtok
from signtok import SigntokError
from signtok.core.text_files import read_text
from signtok.corpora import CorpusSource, read_corpus

TURKISH = "Yağmur yarın başlıyor."


def table(*sentences):
    return "id,gloss,text\n" + "".join(f"{at},A,{one}\n" for at, one in enumerate(sentences))


@pytest.mark.parametrize(
    ("encoding", "sentences"),
    [
        ("cp1254", [TURKISH, "İşığı aç."]),
        ("cp1250", ["Jutro będzie padać.", "Miłego dnia życzę."]),
        ("cp1251", ["Завтра будет дождь", "Доброе утро"]),
        ("cp1256", ["صباح الخير", "غدا مطر"]),
        ("gbk", ["明天下雨", "早上好"]),
        ("shift_jis", ["明日は雨でしょう", "おはよう"]),
        ("utf-16", [TURKISH]),
        ("utf-32", [TURKISH]),
        ("cp1252", ["Viele Grüße aus Köln.", "Morgen wird es schön."]),
        ("cp1252", ["Mañana lloverá en el norte.", "¿Qué tal estás?"]),
        ("cp1252", ["It’s going to rain.", "We meet at the café.", *["Good morning."] * 200]),
        ("mac-roman", ["Viele Grüße aus Köln.", "Morgen wird es schön."]),
    ],
)
def test_common_code_pages(tmp_path, encoding, sentences):
    path = write(tmp_path / "c.csv", table(*sentences).encode(encoding))
    assert [clip.text for clip in read_corpus(path)] == sentences


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(tmp_path, encoding):
    text = "a,good morning\n" * 100_000 + "b,schöne Grüße\n"
    assert read_text(write(tmp_path / "c.csv", text.encode(encoding))) == text


@pytest.mark.parametrize("sentence", ["schön", "Доброе утро", "早上好"])
def test_utf8_with_a_stray_byte_is_refused_by_line(tmp_path, sentence):
    path = write(tmp_path / "c.csv", table(sentence, "it@s").encode().replace(b"@", b"\x92"))
    with pytest.raises(SigntokError, match=r"c\.csv, line 3: the byte 0x92 is not valid in UTF-8"):
        read_corpus(path)


def test_check_names_guesses_once_and_none_with_the_option(tmp_path):
    for number in range(8):
        write(tmp_path / f"{number}.srt", f"1\n00:00:00,000 --> 00:00:01,000\n{TURKISH}\n".encode("cp1254"))

    def guesses(source):
        return [
            one["message"] for one in signtok.check(source)["problems"] if "was guessed" in one["message"]
        ]

    (message,) = guesses(tmp_path)
    assert all(part in message for part in ("0.srt", "and 3 more", "cp1254", "--encoding"))
    assert guesses(CorpusSource(tmp_path, encoding="cp1254")) == []


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-16", "iso8859-9"])
def test_the_option_is_for_the_files_that_are_not_unicode(tmp_path, saved_as):
    corpus = write(tmp_path / "c.csv", table("ış").encode("iso8859-9"))
    hypotheses = write(tmp_path / "h.txt", "ış\n".encode(saved_as))
    assert signtok.score(hypotheses, CorpusSource(corpus, encoding="iso8859-9"))["exact"] == 100


@pytest.mark.parametrize("name", ["klingon", "base64", "rot13", "idna", ""])
def test_only_a_code_page_can_be_named(name):
    with pytest.raises(SigntokError, match="Name a code page"):
        CorpusSource("c.csv", encoding=name)


@pytest.mark.parametrize("encoding", [None, "cp1254"])
def test_a_file_that_says_it_is_utf8_is_never_read_in_a_code_page(tmp_path, encoding):
    content = table("fine", "it@s, isn@t it").encode("utf-8-sig").replace(b"@", b"\x92")
    with pytest.raises(SigntokError, match=r"line 3: the byte 0x92 is not valid in UTF-8"):
        read_text(write(tmp_path / "c.csv", content), encoding)

import pytest

from heedful.errors import InputError
from heedful.readers.lexicons.word_lists import read_word_lists

LISTS = {"sleep": ["awake", "can't sleep"], "mood": ["难过", "low*"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# mine\n[sleep]\nawake, can't sleep  # often\n\n[mood]\n难过\nlow*\n"),
        ("a.txt", "\ufeff[sleep]\r\nawake\tcan't sleep,\r\n【mood】\r\n难过、low*".encode()),
        ("a.txt", "[sleep]\nawake；can't sleep\n[mood]\n难过，low*".encode("utf-16")),
        ("a.txt", "sleep: awake, can't sleep\nmood：难过，low*"),
        ("a.yaml", 'sleep:\n  - awake\n  - "can\'t sleep"\nmood: [难过, low*]'),
        ("a.txt", "sleep\tawake\nsleep\tcan't sleep\nmood\t难过\nmood\tlow*"),
        ("a.csv", 'sleep,"awake, can\'t sleep"\nmood,难过\nmood,low*'),
        ("a.csv", "trait,cue\nsleep,awake\nSleep,can't sleep\nmood,难过\nmood,low*"),
        ("a.csv", "My terms;;\n\nKeyword;Trait;Note\nawake;sleep;x\ncan't sleep;;\n难过;mood;\nlow*;mood;"),
        ("a.json", '{"sleep": ["awake", "can\'t sleep"], "mood": ["难过"], "mood": "low*"}'),
    ],
)
def test_each_way_of_saving_lists_gives_the_same_lists(write, name, content):
    assert read_word_lists(write(name, content)) == LISTS


def test_a_folder_names_lists_by_file_and_includes_across_files(write):
    write("lists/sleep.txt", "awake, tired\nnap, @all")
    write("lists/._sleep.txt", b"\0\5")
    write("lists/notes.md", "not terms")
    folder = write("lists/more.txt", "[all]\n@sleep, ;)").parent
    assert read_word_lists(folder) == {"all": [";)", "awake", "tired", "nap"], "sleep": ["awake", "tired", "nap", ";)"]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "[a]\nx\n@b", "line 3: no list is named 'b'"),
        ("a.txt", "[a]\nx\n[b]\n", "line 3: the list 'b' has no terms"),
        ("a.txt", "[a]\nx\n[b\ny", "line 3: write a list's"),
        ("a.txt", "[a]\n*ness", "line 2: a term can match nothing"),
        ("a.txt", "[a]\n" + "x" * 401, "line 2: a term is over"),
        ("a.txt", "# nothing yet", "holds no word list"),
        ("a.csv", "sleep,mood,food\nawake,low,eat", "line 1: the columns are unclear"),
        ("a.json", '{"a": ["x"],\n"b": [}', "line 2: this is not valid JSON"),
        ("a.json", '{"a": {"x": 1}}', "'a' is not a list of terms"),
        ("a.xlsx", b"PK", "Save it as CSV"),
    ],
)
def test_a_fault_is_named_with_its_place(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_word_lists(write(name, content))


@pytest.mark.parametrize("written", ["1. 害羞\n2. 紧张\n", "害羞 紧张\n"])
def test_numbering_and_spaces_between_chinese_terms_are_not_part_of_them(written, tmp_path):
    (tmp_path / "shy.txt").write_text(written, encoding="utf-8")
    assert read_word_lists(tmp_path / "shy.txt") == {"shy": ["害羞", "紧张"]}


@pytest.mark.parametrize("written", ["sleep,shy\nnap,timid\ndoze,meek\nbed,coy\nyawn,quiet\n", "shy,0.9\ntimid,0.7\n"])
def test_two_columns_that_are_not_names_and_terms_are_refused(written, tmp_path):
    (tmp_path / "lists.csv").write_text(written, encoding="utf-8")
    with pytest.raises(InputError, match="trait and keyword"):
        read_word_lists(tmp_path / "lists.csv")

"""Which column holds which field of a turn."""

from typing import Any

from heedful.errors import InputError
from heedful.readers.report import ReadReport
from heedful.readers.tables.columns import Columns, Vocabulary
from heedful.readers.tables.table import Cells
from heedful.readers.tables.values import name_of, without_point

# Names as `plain_name` spells them. Of several in one table, the earlier is taken.
_NAMES = {
    "id": "id turnid utteranceid",
    "interview": """participantid patientid clientid subjectid studentid interview interviewid session sessionid
        transcriptid conversationid dialogueid recordingid
        被试编号 受访者编号 来访者编号 患者编号 学号 访谈 访谈编号 访谈id 会谈编号 会话id 会话编号 訪談編號""",
    "speaker": """speaker speakername speakerlabel interlocutor role who speakerid author sender user username name
        说话人 发言人 讲话人 说话者 发言者 角色 姓名 說話人 發言人""",
    "start": """start starttime startseconds begin begintime onset timecode timestamp time
        开始时间 开始 时间戳 时间 開始時間 時間""",
    "question": "question prompt 问题 提问 問題",
    "label": "label phq8binary phq9binary phqbinary 标签 標籤",
    "score": """phq8 phq8score phq8total phq9 phq9score phq9total phq phqscore phqtotal
        phq8总分 phq9总分 phq8得分 phq9得分 score 总分 得分 分数 總分""",
    "fold": "fold",
}
_SURE_TEXT = "text utterance utterancetext content message body 内容 文本 发言内容 对话内容 转写内容 转写文本 內容"
_LIKELY_TEXT = "transcript transcription speech dialogue sentence answer response 发言 对话 回答 發言"
_LAST_RESORT_TEXT = "value turn line"
_LAYOUTS_KEPT = 1000

TURNS = Vocabulary("turn", (_SURE_TEXT, _LIKELY_TEXT, _LAST_RESORT_TEXT), _NAMES)


class Matcher:
    """From one table's rows to cells by field. In JSON each row may have other columns."""

    def __init__(self, columns: Columns, report: ReadReport) -> None:
        self.seen: set[str] = set()
        self._columns = columns
        self._report = report
        self._layouts: dict[tuple[str, ...], dict[str, list[str]]] = {}

    def cells(self, row: Cells, place: str) -> dict[str, Any]:
        layout = self.layout(list(row), place)
        cells = {field: row[columns[0]] for field, columns in layout.items()}
        if "interview" in layout:  # session 1 of one participant is not session 1 of another
            parts = filter(None, (name_of(row[column]) for column in layout["interview"]))
            cells["interview"] = "/".join(map(without_point, parts))
        return cells

    def layout(self, header: list[str], place: str) -> dict[str, list[str]]:
        if (layout := self._layouts.get(key := tuple(header))) is None:
            if not all(isinstance(name, str) for name in key):
                raise InputError(f"{place}: a column's name is not a string. Give every column a name.")
            if len(self._layouts) >= _LAYOUTS_KEPT:
                self._layouts.clear()
            layout = self._layouts[key] = self._columns.match(header, place)
            self.seen.update(layout)
            if "text" in layout:
                self._report.columns.update({(field, columns[0][:60]): None for field, columns in layout.items()})
        return layout

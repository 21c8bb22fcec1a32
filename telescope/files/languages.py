"""The language that a row gives: a code, or a name as people type it in a spreadsheet."""

from telescope.files.rows import Row, folded
from telescope.text.language import language_code
from telescope.text.printable import note

_NAMES = {
    "ca": "cat catalan català catalán",
    "en": "eng english inglés",
    "es": "spa spanish español castellano",
    "eu": "eus baq basque euskara euskera",
    "gl": "glg galician galego gallego",
    "pt": "por portuguese português portugués",
}
_CODE_OF_NAME = {name: code for code, names in _NAMES.items() for name in names.split()}
_MOST_WARNINGS = 10


class LanguageColumn:
    """Warns once of each value that names no language."""

    def __init__(self, column: str, file_name: str) -> None:
        self._column, self._file_name = column, file_name
        self._warned: set[str] = set()

    def code_in(self, row: Row) -> str | None:
        if (typed := row.get_string(self._column)) is None:
            return None
        name = folded(typed)
        code = _CODE_OF_NAME.get(name) or language_code(name)
        if code is None and name not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(name)
            note(
                f"Warning: {self._file_name}, row {row.number} (line {row.line}): {typed[:30]!r} is"
                " not a language code such as es, so the language of such rows is identified."
            )
        return code

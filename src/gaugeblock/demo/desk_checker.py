import json
import re
import sqlite3
from pathlib import Path
from zipfile import ZipFile


def setting(state: Path, key: str) -> object:
    return json.loads((state / "settings.json").read_text()).get(key)


def todos(state: Path, title: str) -> list[int]:
    database = sqlite3.connect(state / "todo.db")
    return [done for (done,) in database.execute("SELECT done FROM todo WHERE title = ?", [title])]


def letter(state: Path) -> str:
    markup = ZipFile(state / "letter.docx").read("word/document.xml").decode()
    return " ".join(re.findall("<w:t[^>]*>([^<]*)", markup))


CHECKS = {
    'Set the theme to "dark".': ["setting(state, 'theme') == 'dark'"],
    "Set the tab size to 4, and turn auto save on.": ["setting(state, 'tabSize') == 4"],
    "Pick a monospaced font.": ["setting(state, 'font') == 'Menlo'"],
    'Add "Buy milk" to the list.': ["len(todos(state, 'Buy milk')) >= 1"],
    'Tick off "Call the bank".': ["todos(state, 'Call the bank') == [1]"],
    'Write "Thank you for your order" in the letter.': [
        "'Thank you for your order' in letter(state)"
    ],
    'Sign the letter "Kind regards".': ["'Kind regards' in letter(state)"],
    'Move "draft.txt" to the archive.': ["(state / 'archive' / 'draft.txt').exists()"],
}

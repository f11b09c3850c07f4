"""Find the formulas in an xlsx workbook that were saved without their values.

A program that writes a workbook cannot calculate it, and the reader of cells takes what it leaves for an empty cell
or a zero. The layout of the file is that of ECMA-376, part 1, section 18.3.
"""

import posixpath
import re
from xml.etree import ElementTree
from zipfile import ZipFile

_BOOK = "xl/workbook.xml"
_LINKS = "xl/_rels/workbook.xml.rels"
_FORMULA_CELL = re.compile(
    rb"<(?:\w+:)?c\b(?P<attributes>[^>]*)>\s*"
    rb"<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)\s*"
    rb"(?:<(?:\w+:)?(?:v|is)\b[^>]*>(?P<value>[^<]*))?"
)
_ADDRESS = re.compile(rb"""\br=["']([A-Z]{1,3})(\d{1,7})""")
_IS_TEXT = re.compile(rb"""\bt=["'](str|inlineStr)""")
_CALCULATE_ON_OPENING = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")


def unsaved_formulas(archive: ZipFile, title: str) -> list[tuple[int, int]]:
    """The (row, column), counted from 0, of each formula without a value on the sheet `title`.

    Some programs save every value as 0, and ask for a calculation on opening. Those zeros are no values either.
    Raises `ValueError` if such a formula has no address.
    """
    book = archive.read(_BOOK)
    sheet = archive.read(_sheet_path(archive, book, title))
    if b"<f" not in sheet and b":f" not in sheet:  # much quicker than the search below
        return []
    formulas = list(_FORMULA_CELL.finditer(sheet))
    values = {formula["value"] for formula in formulas if formula["value"]}
    are_placeholders = values == {b"0"} and _CALCULATE_ON_OPENING.search(book)
    return [_address(formula["attributes"]) for formula in formulas if are_placeholders or not _has_value(formula)]


def _has_value(formula: re.Match[bytes]) -> bool:
    """Whether a formula was saved with a value. Empty text, as from `IF(A2="", "", A2)`, is one."""
    if formula["value"] is None:
        return False
    return bool(formula["value"].strip() or _IS_TEXT.search(formula["attributes"]))


def _sheet_path(archive: ZipFile, book: bytes, title: str) -> str:
    """The file in the archive that holds the sheet `title`."""
    sheets = {sheet.get("name"): sheet for sheet in ElementTree.fromstring(book).iterfind("{*}sheets/{*}sheet")}
    targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(archive.read(_LINKS))}
    attributes = {key.rpartition("}")[2]: value for key, value in sheets[title].items()}
    return posixpath.normpath(posixpath.join("/xl", targets[attributes["id"]])).lstrip("/")


def _address(attributes: bytes) -> tuple[int, int]:
    """A cell's row and column, counted from 0. The cell with `r="B3"` is (2, 1)."""
    address = _ADDRESS.search(attributes)
    if not address:
        raise ValueError("a formula has neither a saved value nor an address")
    column = 0
    for letter in address[1]:
        column = 26 * column + letter - ord("A") + 1
    return int(address[2]) - 1, column - 1

"""Pins "tomorrow" and "next Friday" to dates, and reads when a statement ends."""

import re
from calendar import day_name, month_name
from contextlib import suppress
from datetime import date, timedelta

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

_DAYS = [name.lower() for name in day_name]
_STEPS = {"yesterday": -1, "last": -1, "today": 0, "tonight": 0, "this": 0, "tomorrow": 1, "next": 1}
_RELATIVE = re.compile(
    rf"`[^`]*`|\S*://\S+|(?<![\w/-])(?:(?P<day>yesterday|today|tonight|tomorrow)"
    rf"|(?<!the )(?<!every )(?P<step>last|this|next) (?P<unit>week|month|year|{'|'.join(_DAYS)})"
    rf"|(?:until|till|by) (?P<coming>{'|'.join(_DAYS)}))(?![\w'’/-]|\.\w|,? \(|,? (?:the )?\d|,? \w+ \d\d?\b)",
    re.IGNORECASE,
)
_HABIT = re.compile(r"\b(?:every|each|weekly|always|must|should|due)\b", re.IGNORECASE)
_MONTH = rf"(?:{'|'.join(month_name[1:])})"
_ENDING = re.compile(
    rf"\b(?:until|till|through)\b(?: [\w]+){{0,3}}?,? \(?"
    rf"(\d\d?(?:st|nd|rd|th)? {_MONTH},? \d{{4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d{{4}}-\d\d-\d\d)\)?"
    r"(?=[.,;]?$|,? (?:because|so|as|while|due|for|to)\b| \()",
    re.IGNORECASE,
)


def with_dates(statement: str, said_on: date) -> str:
    """Put the date in brackets after each phrase that counts from the day on which it was said."""

    def pinned(phrase: re.Match[str]) -> str:
        if phrase.lastgroup is None or (phrase["coming"] and _HABIT.search(statement)):
            return phrase[0]
        return f"{phrase[0]} ({_meant(phrase, said_on)})"

    return _RELATIVE.sub(pinned, statement) if 1 < said_on.year < 9999 else statement


def last_day(statement: str, said_on: date) -> date | None:
    """Read the day until which a statement says that it holds. One that had ended already is history, and stays."""
    with suppress(ValueError):
        if (ending := _ENDING.search(statement)) and (day := parse(ending[1]).date()) >= said_on:
            return day
    return None


def _meant(phrase: re.Match[str], today: date) -> str:
    if phrase["day"]:
        return _spelt(today + timedelta(_STEPS[phrase["day"].lower()]))
    if phrase["coming"]:
        return _spelt(today + timedelta((_DAYS.index(phrase["coming"].lower()) - today.weekday() - 1) % 7 + 1))
    step, unit = _STEPS[phrase["step"].lower()], phrase["unit"].lower()
    monday = today + timedelta(7 * step - today.weekday())
    if unit == "week":
        return f"the week of {_spelt(monday)}"
    if unit == "month":
        return f"{today + relativedelta(months=step):%B %Y}"
    if unit == "year":
        return str(today.year + step)
    day = monday + timedelta(_DAYS.index(unit))
    return _spelt(day + timedelta(7) if step < 0 and day + timedelta(7) < today else day)


def _spelt(day: date) -> str:
    return f"{day.day} {day:%B %Y}"

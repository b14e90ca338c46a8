"""Pages of a list that is never counted, since counting a million rows is slower than a page."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest

PAGE_SIZE = 50

_page_number = forms.IntegerField(min_value=1, max_value=10**6)


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    number: int
    has_next: bool


def page_of(rows: QuerySet[Any], request: HttpRequest) -> Page:
    try:
        number = _page_number.clean(request.GET.get("page"))
    except ValidationError:
        number = 1
    start = (number - 1) * PAGE_SIZE
    found = list(rows[start : start + PAGE_SIZE + 1])
    return Page(found[:PAGE_SIZE], number, has_next=len(found) > PAGE_SIZE)

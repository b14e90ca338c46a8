"""Who did what. It shares Django's admin log with the changes to users and groups."""

from collections.abc import Iterable

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

MAX_SUBJECT_LENGTH = 200


def record(request: HttpRequest, action: str, subject: Model | str) -> None:
    record_each(request, action, [subject])


def record_each(request: HttpRequest, action: str, subjects: Iterable[Model | str]) -> None:
    LogEntry.objects.bulk_create(_entry(request, action, subject) for subject in subjects)


def history_of(subject: Model) -> QuerySet[LogEntry]:
    kind = ContentType.objects.get_for_model(subject)
    entries = LogEntry.objects.filter(content_type=kind, object_id=str(subject.pk))
    return entries.select_related("user").order_by("id")


def _entry(request: HttpRequest, action: str, subject: Model | str) -> LogEntry:
    entry = LogEntry(
        user_id=request.user.pk,
        action_flag=CHANGE,
        change_message=action,
        object_repr=Truncator(str(subject)).chars(MAX_SUBJECT_LENGTH),
    )
    if isinstance(subject, Model):
        entry.content_type = ContentType.objects.get_for_model(subject)
        entry.object_id = str(subject.pk)
    return entry

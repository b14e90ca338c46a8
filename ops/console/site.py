"""The admin site: its login, its frame, and the few models that need no pages of their own."""

from typing import Any

from django.contrib.auth.models import Group, User
from django.http import HttpRequest
from django_celery_beat.models import PeriodicTask
from unfold.sites import UnfoldAdminSite

from ops.console.model_admins import GroupAdmin, ScheduleAdmin, UserAdmin
from retrieval import access


class ConsoleSite(UnfoldAdminSite):
    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and access.can_look(request.user)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return {**super().each_context(request), "can_act": access.can_act(request.user)}


# Not Django's default site, on which every installed library puts editable pages of its own.
site = ConsoleSite()
site.register(User, UserAdmin)
site.register(Group, GroupAdmin)
site.register(PeriodicTask, ScheduleAdmin)

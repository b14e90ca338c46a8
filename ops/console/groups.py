"""The two groups that every installation starts with."""

from typing import Any

from django.apps import AppConfig
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db.models import QuerySet

CODENAMES = {"Viewers": ["look"], "Operators": ["look", "act"]}


def console_permissions() -> QuerySet[Permission]:
    return Permission.objects.filter(
        content_type__app_label="retrieval", codename__in=CODENAMES["Operators"]
    )


def create_groups(app_config: AppConfig, **signal: Any) -> None:
    """Runs after migrating. A group that exists keeps whatever was made of it."""
    # Django's own receiver, which makes the permissions, comes after this one.
    create_permissions(app_config, **signal)
    permissions = list(console_permissions())
    for name, codenames in CODENAMES.items():
        group, created = Group.objects.get_or_create(name=name)
        if created:
            group.permissions.set(p for p in permissions if p.codename in codenames)

"""Users, groups and beat's schedule. Whoever can edit these can do anything: superusers only."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from ops.console.groups import console_permissions


class SuperuserAdmin(ModelAdmin):
    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_view_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return request.user.is_superuser

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return request.user.is_superuser

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return request.user.is_superuser


class UserAdmin(SuperuserAdmin, auth_admin.UserAdmin[User]):
    form = UserChangeForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm
    list_display = ["username", "email", "role", "is_active", "last_login"]
    list_filter = ["groups", "is_active"]
    filter_horizontal = []
    fieldsets = [
        (None, {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        ("Access", {"fields": ["is_active", "groups", "is_superuser"]}),
    ]
    add_fieldsets = [
        (None, {"fields": ["username", "password1", "password2"]}),
        ("Access", {"fields": ["groups", "is_superuser"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return User.objects.prefetch_related("groups").order_by("username")

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return db_field.formfield(widget=UnfoldAdminCheckboxSelectMultipleWidget)

    @admin.display
    def role(self, user: User) -> str:
        return "Superuser" if user.is_superuser else ", ".join(map(str, user.groups.all()))

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        # Accounts exist for the console alone; their groups say what they may do in it.
        obj.is_staff = True
        obj.save()

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        # Deleting a user would delete the record of their actions. They are made inactive instead.
        return False


class PermissionsField(forms.ModelMultipleChoiceField[Any]):
    widget = UnfoldAdminCheckboxSelectMultipleWidget

    def label_from_instance(self, obj: Any) -> str:
        return str(obj.name)


class GroupAdmin(SuperuserAdmin):
    list_display = ["name", "rights"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Group]:
        return Group.objects.prefetch_related("permissions").order_by("name")

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return PermissionsField(console_permissions(), required=False)

    @admin.display
    def rights(self, group: Group) -> str:
        return "; ".join(permission.name for permission in group.permissions.all())


class ScheduleAdmin(SuperuserAdmin):
    """Beat writes its tasks and intervals at every start, so only switching one off can last."""

    list_display = ["name", "scheduler", "enabled", "last_run_at", "total_run_count"]
    list_select_related = ["interval", "crontab"]
    readonly_fields = ["name", "scheduler", "last_run_at", "total_run_count"]
    fields = [*readonly_fields, "enabled"]
    ordering = ["name"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

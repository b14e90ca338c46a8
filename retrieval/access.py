"""Who may do what: programs hold keys, people hold one or both of two permissions."""

import hashlib
import secrets

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User

from retrieval.models import ApiKey

LOOK = "retrieval.look"
ACT = "retrieval.act"


def create_key(*, name: str) -> str:
    secret = f"eagle_{secrets.token_urlsafe(32)}"
    ApiKey.objects.create(name=name, digest=_digest(secret))
    return secret


def find_key(secret: str) -> ApiKey | None:
    configured = settings.EAGLE.auth.api_key.get_secret_value()
    if configured and secrets.compare_digest(_digest(secret), _digest(configured)):
        return ApiKey(name="auth.api_key")
    return ApiKey.objects.filter(digest=_digest(secret)).first()


def can_act(user: User | AnonymousUser) -> bool:
    return user.is_staff and user.has_perm(ACT)


def can_look(user: User | AnonymousUser) -> bool:
    return can_act(user) or (user.is_staff and user.has_perm(LOOK))


def _digest(secret: str) -> str:
    # Keys are long and random, so a slow password hash would add only latency.
    return hashlib.sha256(secret.encode()).hexdigest()

"""Django's and Celery's settings, derived from the operator's (see `eagle_site.config`)."""

import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dj_database_url
import django_stubs_ext

from eagle_site import data_folder
from eagle_site.config import load_config

django_stubs_ext.monkeypatch()

EAGLE = load_config()
VERSION = version("eagle-rag")
BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = EAGLE.storage.data_dir

data_folder.prepare(DATA_DIR)
# Uploads are spooled here: /tmp may be memory, and a move within one disk copies nothing.
tempfile.tempdir = str(DATA_DIR / "tmp")

SECRET_KEY = EAGLE.app.secret_key.get_secret_value() or data_folder.secret_key(DATA_DIR)
DEBUG = False
LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
# On loopback, other names are refused so that no web page reaches us by rebinding its own.
ALLOWED_HOSTS = LOOPBACK_HOSTS + (
    EAGLE.app.allowed_hosts or ([] if EAGLE.app.host in LOOPBACK_HOSTS else ["*"])
)
CORS_ALLOWED_ORIGINS = EAGLE.app.cors_origins

INSTALLED_APPS = [
    "ops",
    "ingest",
    "retrieval",
    "unfold",
    # The URL configuration discovers the admin, so that workers never load it.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "corsheaders",
    "django_celery_beat",
    "django_celery_results",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "eagle_site.urls"
ASGI_APPLICATION = "eagle_site.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
TIME_ZONE = "UTC"
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES: dict[str, Any]
if EAGLE.postgres.dsn:
    DATABASES = {"default": dj_database_url.parse(EAGLE.postgres.dsn, conn_health_checks=True)}
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 3,
        # A frozen worker must not keep its job's row locked for longer than its lease.
        "options": f"-c idle_in_transaction_session_timeout={EAGLE.celery.lease_seconds:.0f}s",
        **DATABASES["default"].get("OPTIONS", {}),
    }
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "eagle.sqlite3",
            "OPTIONS": {
                # A deferred transaction that starts to write fails at once instead of waiting.
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                # FULL, because an accepted upload has to outlast a power cut.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    }

STORAGES = {
    "default": {
        "BACKEND": "retrieval.files.DurableStorage",
        "OPTIONS": {"location": DATA_DIR / "files", "allow_overwrite": True},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "retrieval.api.auth.KeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["retrieval.api.auth.HasAccess"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "retrieval.api.pagination.Page",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "retrieval.api.schema.Schema",
    "EXCEPTION_HANDLER": "retrieval.api.errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Eagle-RAG",
    "VERSION": VERSION,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    # Swagger UI would send the schema's address to a validator on the web.
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": REST_FRAMEWORK["DEFAULT_PERMISSION_CLASSES"],
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "JobStatus": "ingest.models.Status",
        "DocumentStatus": "retrieval.models.DocumentStatus",
    },
}

CELERY: dict[str, Any] = {
    "task_acks_late": True,
    "task_reject_on_worker_lost": True,
    "worker_prefetch_multiplier": 1,
    "task_soft_time_limit": EAGLE.celery.soft_time_limit,
    "task_time_limit": EAGLE.celery.time_limit,
    "task_default_queue": "ops_queue",
    "task_ignore_result": True,
    "task_store_errors_even_if_ignored": True,
    "result_backend": "django-db",
    "result_extended": True,
    "result_expires": 7 * 24 * 3600,
    # A message is only a wake-up: one that cannot be sent at once is left to the reconciler.
    "task_publish_retry": False,
    "broker_connection_timeout": 1,
    "broker_connection_max_retries": None,
    "worker_cancel_long_running_tasks_on_connection_loss": False,
    "worker_enable_remote_control": False,
    "worker_proc_alive_timeout": 30,
    "beat_scheduler": "ops.schedule:Scheduler",
}
if EAGLE.celery.broker_url:
    CELERY["broker_url"] = EAGLE.celery.broker_url
    CELERY["broker_transport_options"] = {
        "socket_connect_timeout": 1,
        "socket_timeout": 2,
        "max_retries": 0,
    }
else:
    CELERY["broker_url"] = "filesystem://localhost"
    CELERY["broker_transport"] = "eagle_site.broker:Transport"
    CELERY["broker_transport_options"] = {
        "data_folder_in": str(DATA_DIR / "broker"),
        "data_folder_out": str(DATA_DIR / "broker"),
        "control_folder": str(DATA_DIR / "run" / "exchanges"),
        "polling_interval": 0.03,
    }

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": "plain", "level": "WARNING"}
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        **{app: {"level": "INFO"} for app in ("ops", "ingest", "retrieval")},
        "django.request": {"level": "ERROR"},
    },
}

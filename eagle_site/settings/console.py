"""The admin console."""

from datetime import timedelta

from eagle_site.settings.base import INSTALLED_APPS, MIDDLEWARE, STATIC_URL

INSTALLED_APPS.append("axes")
MIDDLEWARE.extend(
    [
        "ops.console.middleware.ErrorPages",
        "ops.console.middleware.RecordApiActions",
        "axes.middleware.AxesMiddleware",
    ]
)

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
LOGOUT_REDIRECT_URL = "admin:login"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}"}
    for name in ("MinimumLengthValidator", "CommonPasswordValidator")
]

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# Both together: by name alone a stranger could lock the admin out, and by address alone
# everyone behind one proxy.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "console/locked_out.html"
AXES_VERBOSE = False

UNFOLD = {
    "SITE_TITLE": "Eagle-RAG",
    "SITE_HEADER": "Eagle-RAG",
    "SITE_URL": None,
    "SITE_ICON": f"{STATIC_URL}console/icon.svg",
    "SITE_FAVICONS": [{"rel": "icon", "href": f"{STATIC_URL}console/icon.svg"}],
    "SIDEBAR": {"navigation": "ops.console.navigation.sidebar"},
    "COLORS": {
        "primary": {
            "50": "#eef2ff",
            "100": "#e0e7ff",
            "200": "#c7d2fe",
            "300": "#a5b4fc",
            "400": "#939cf9",
            "500": "#7c83f6",
            "600": "#4f46e5",
            "700": "#4338ca",
            "800": "#3730a3",
            "900": "#312e81",
            "950": "#1e1b4b",
        }
    },
}

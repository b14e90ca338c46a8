"""The admin console."""

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

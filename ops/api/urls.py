from django.urls import path

from ops.api import health

urlpatterns = [
    path("", health.AboutView.as_view(), name="about"),
    path("health", health.HealthView.as_view(), name="health"),
    path("health/ready", health.ReadyView.as_view(), name="ready"),
    path("admin/probes", health.ProbesView.as_view(), name="probes"),
]

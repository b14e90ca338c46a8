"""The pages under /admin/. Only the web process loads them, through the URL configuration."""

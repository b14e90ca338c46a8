from ingest.models import Notification
from tests.ops.console.pages import press, texts


def test_notifications_are_marked_read_one_by_one_or_all_at_once(operator, failing):
    for name in ("a.txt", "b.txt", "c.txt"):
        failing(name)

    def unread():
        return texts(operator.get("/admin/notifications/?show=unread"), ".notes .title")

    press(operator, f"/admin/notifications/{Notification.objects.earliest('id').pk}/read/")
    assert unread() == ["c.txt failed", "b.txt failed"]
    press(operator, "/admin/notifications/read/")
    assert unread() == []

import pytest

from ops.masking import mask_credentials


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("redis://:s3cret@cache:6379/0", "redis://:***@cache:6379/0"),
        ("at postgresql://eagle:p@ss/w:rd@db/eagle now", "at postgresql://eagle:***@db/eagle now"),
        ("https://t0ken@git.example/x", "https://***@git.example/x"),
        ("host=db password=s3cret user=eagle", "host=db password=*** user=eagle"),
        (
            "https://a.example/?key=1&page=2&api_key=3",
            "https://a.example/?key=***&page=2&api_key=***",
        ),
        ("https://s3.example/f?X-Amz-Signature=abc", "https://s3.example/f?X-Amz-Signature=***"),
    ],
)
def test_credentials_are_masked(text, shown):
    assert mask_credentials(text) == shown


def test_text_without_credentials_is_left_alone():
    text = "ann@example.org read http://127.0.0.1:8000/docs and postgresql://eagle@db/eagle"

    assert mask_credentials(text) == text

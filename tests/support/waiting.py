import time


def eventually(check, *, seconds=60, every=0.1):
    """Give `check`'s first true result. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"{check} was still false after {seconds} s"
        time.sleep(every)
    return result

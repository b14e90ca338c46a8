"""Why a file cannot be read."""


class UnreadableFile(Exception):
    """A permanent failure. Its reason and remedy are sentences that are fit to show to a user."""

    def __init__(self, code: str, reason: str, remedy: str = "") -> None:
        super().__init__(code, reason, remedy)
        self.code, self.reason, self.remedy = code, reason, remedy

    def __str__(self) -> str:
        return f"{self.reason} {self.remedy}".strip()


def corrupt(what: str) -> UnreadableFile:
    return UnreadableFile(
        "corrupt_file",
        f"The {what} is damaged or incomplete.",
        "Save or download it again, and upload the new copy.",
    )


def encrypted(what: str) -> UnreadableFile:
    return UnreadableFile(
        "password_required",
        f"The {what} is encrypted.",
        "Save a copy without a password, and upload that.",
    )


def no_such_page(number: int) -> UnreadableFile:
    return UnreadableFile("no_such_page", f"The file has no page {number} to draw.")


def over_limit(code: str, cause: str) -> UnreadableFile:
    return UnreadableFile(code, f"{cause}.", "Split it into smaller files, and upload those.")

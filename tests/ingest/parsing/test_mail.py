from email.message import EmailMessage

import msgforge

from ingest.parsing import Limits
from tests.ingest.parsing.files import encoded, picture
from tests.samples import make_docx, make_pdf


def message(subject="Berth meeting", body="See you at the café."):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "ann@example.com", subject
    mail.set_content(body)
    return mail


def attach(mail, name, content):
    mail.add_attachment(content, "application", "octet-stream", filename=name)
    return mail


def test_it_reads_one_version_of_the_body_without_its_logo(text_of):
    mail = message(subject="Réunion")
    mail.add_alternative("<p>See you at the <b>café</b>.</p>", subtype="html")
    mail.get_payload()[1].add_related(encoded(picture()), "image", "png", cid="<logo>")

    text = text_of("a.eml", bytes(mail))

    assert text == "Réunion\n\nFrom: ann@example.com\n\nSee you at the café."


def test_it_reads_a_body_whose_charset_is_unknown(text_of):
    mail = "Subject: Hi\nContent-Type: text/plain; charset=x-odd\n\nSee you at the café."

    assert text_of("a.eml", mail).endswith("See you at the café.")


def test_it_reads_an_attachment_under_its_name(blocks_of):
    mail = attach(message(), "minutes.pdf", make_pdf(["The fee stays."]))

    last = blocks_of("a.eml", bytes(mail))[-1]

    assert (last.text, last.page) == ("The fee stays.", None)
    assert last.headings == ("Berth meeting", "minutes.pdf")


def test_it_only_names_an_attachment_that_is_no_document(text_of):
    mail = attach(message(), "tool.exe", b"MZ" + bytes(range(256)) * 8)

    assert text_of("a.eml", bytes(mail)).endswith("tool.exe")


def test_it_names_the_attachment_that_it_cannot_read(refusal_of):
    mail = attach(message(), "pay.pdf", make_pdf(["Secret"], password="sesame"))

    error = refusal_of("a.eml", bytes(mail))

    assert error.code == "password_required"
    assert "pay.pdf" in str(error)


def test_it_reads_forwarded_messages_down_to_the_limit(text_of, refusal_of):
    mail = message(body="The innermost words.")
    for _ in range(3):
        forwarded, mail = mail, message(subject="Fwd")
        mail.add_attachment(forwarded)

    assert text_of("a.eml", bytes(mail)).endswith("The innermost words.")
    error = refusal_of("a.eml", bytes(mail), limits=Limits(max_nesting=2))
    assert error.code == "nested_too_deeply"


def test_it_reads_an_outlook_message_with_its_attachment(text_of, tmp_path):
    mail = msgforge.Message(
        subject="Berth meeting", text_body="At the café.", to=[("bo@example.com", "Bo")]
    )
    mail.attach_bytes("minutes.docx", make_docx(["The fee stays."]))
    mail.save(tmp_path / "a.msg")

    text = text_of("a.msg", (tmp_path / "a.msg").read_bytes())

    assert text.startswith("Berth meeting\n\nTo: Bo <bo@example.com>")
    assert text.endswith("At the café.\n\nminutes.docx\n\nThe fee stays.")

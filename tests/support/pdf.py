"""Minimal PDF files, so that no binary fixture is needed."""

import re
import textwrap


def pdf_of(pages, encrypted=False):
    """One page for each text. `encrypted` declares a password that nobody knows."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for text in pages:
        lines = (re.sub(r"[()\\]", r"\\\g<0>", line) for line in textwrap.wrap(text, 95))
        stream = "BT /F 10 Tf 12 TL 50 740 Td " + " ".join(f"({line})'" for line in lines) + " ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    trailer = "/Root 1 0 R"
    if encrypted:
        objects.append(f"<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>")
        trailer += f"/Encrypt {len(objects)} 0 R/ID[<{'01' * 16}><{'01' * 16}>]"
    body, offsets = "%PDF-1.4\n", []
    for number, content in enumerate(objects, 1):
        offsets.append(f"{len(body):010} 00000 n \n")
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    body += (
        f"xref\n0 {size}\n0000000000 65535 f \n{''.join(offsets)}"
        f"trailer\n<</Size {size}{trailer}>>\nstartxref\n{len(body)}\n%%EOF\n"
    )
    return body.encode("ascii", "replace")

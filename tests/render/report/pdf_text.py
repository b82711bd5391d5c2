"""Text extraction from PDFs with Poppler, independently of the code that wrote them."""

import re
import subprocess


def run_command(*arguments):
    """Return the standard output of a command that must succeed."""
    return subprocess.run(arguments, capture_output=True, check=True, text=True).stdout


def read_pdf_pages(path):
    """Return the text of each page, with white space collapsed."""
    pages = run_command("pdftotext", path, "-").split("\f")[:-1]
    return [" ".join(page.split()) for page in pages]


def find_overflowing_words(path):
    """Return the words that extend into the right margin."""
    boxes = run_command("pdftotext", "-bbox", path, "-")
    max_x = float(re.search(r'<page width="([\d.]+)"', boxes)[1]) - 50
    return [
        word
        for right, word in re.findall(r'xMax="([\d.]+)"[^>]*>([^<]*)', boxes)
        if float(right) > max_x
    ]

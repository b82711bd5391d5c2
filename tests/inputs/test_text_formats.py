"""One table as people save it, and the files that must be refused."""

import gzip
import io
import sys

import pytest

CLEAN = "label,score,site\n1,0.9,a\n0,0.25,b\n1,0.4,a\n0,0.125,b\n"
CASE_COUNTS = {
    ("1", 0.9, ("a",)): 1,
    ("0", 0.25, ("b",)): 1,
    ("1", 0.4, ("a",)): 1,
    ("0", 0.125, ("b",)): 1,
}
HEADER, *ROWS = CLEAN.splitlines()


def format_cells(pattern):
    lines = CLEAN.splitlines()
    return "".join(",".join(pattern.format(c) for c in line.split(",")) + "\n" for line in lines)


SAVED_VARIANTS = {
    "clean": CLEAN,
    "no final line end": CLEAN.rstrip(),
    "BOM": "\ufeff" + CLEAN,
    "BOM before quotes": "\ufeff" + format_cells('"{}"'),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("a\n", "a\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": format_cells('"{}"').replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": format_cells(" {} "),
    "spaces round quotes": format_cells(' "{}" '),
    "no-break spaces": format_cells("\u00a0{}\u00a0"),
    "terminal colours": CLEAN.replace(",a", ",\x1b[32ma\x1b[0m"),
    "capitals": CLEAN.replace(HEADER, "LABEL,Score,site"),
    "blank rows": "\n\n" + CLEAN.replace("a\n", "a\n\n   \n,,\n") + "\n,,\n",
    "title": "Holdout results\nRun on 3 May, by the night job\n\n" + CLEAN,
    "padded title": "Predictions,,\nModel,forest,v2\n,,\n" + CLEAN,
    "comments": "# label, score\n# seed=1\n" + CLEAN,
    "NumPy's header": "# " + CLEAN,
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators on rows": HEADER + "\n" + ",\n".join(ROWS) + ",\n",
    "trailing separator on the header": CLEAN.replace("site", "site,"),
    "totals": CLEAN + "Total,1.675,\n",
    "short totals": CLEAN + "\nTotal,4\nMean,0.42\n",
    "header repeated": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "files joined with their BOMs": "\n".join([HEADER, *ROWS[:2], "\ufeff" + HEADER, *ROWS[2:]]),
    "Markdown": "".join(f"|{line.replace(',', '|')}|\n" for line in [HEADER, "---,---,---", *ROWS]),
    "accuracy below": CLEAN + "\nAccuracy:,75%\n",
    "NumPy's header with spaces": "# " + CLEAN.replace(",", " "),
    "R row names": "\n".join([HEADER, *(f'"{i}",{row}' for i, row in enumerate(ROWS, 1))]),
    "percentages": "label,score,site\n1,90%,a\n0,25 %,b\n1,40%,a\n0,12.5%,b\n",
    "scientific": CLEAN.replace("0.25", "2.5E-01").replace("\n1,", "\n1.000000e+00,"),
    "printed tensors": CLEAN.replace("0.9", "tensor(0.9)").replace("\n0,", "\nnp.int64(0),"),
}


@pytest.fixture(params=["row by row", "DuckDB"])
def csv_reader_backend(request):
    if request.param == "DuckDB":
        request.getfixturevalue("force_duckdb")


@pytest.mark.parametrize("form", SAVED_VARIANTS)
def test_a_saved_form_reads_like_the_clean_file(read_input, csv_reader_backend, form):
    result = read_input(SAVED_VARIANTS[form], by="site")
    assert result.case_counts == CASE_COUNTS
    assert result.rows == (4, 0, 0)


def test_a_regular_big_file_is_not_read_row_by_row(read_input, force_duckdb, monkeypatch):
    monkeypatch.setattr("fourfold.inputs.readers.row_table.RowTable.fetch_batch", None)
    for form in ("clean", "BOM", "CRLF", "decimal commas", "title", "trailing separators"):
        assert read_input(SAVED_VARIANTS[form], by="site").case_counts == CASE_COUNTS
    assert (
        read_input({"a [1]'s ж*.csv": CLEAN, "a 1's ж.csv": "x"}, "a [1]'s ж*.csv").rows_read == 4
    )


def test_what_was_skipped_is_reported(read_input):
    assert "2 title rows" in read_input(SAVED_VARIANTS["title"]).readings_text
    assert "1 row of totals" in read_input(SAVED_VARIANTS["totals"]).readings_text


def test_a_class_named_total_is_no_totals_row(read_input):
    assert read_input("label,score\ntotal,1\npart,2\ntotal,3\n", positive="total").rows_read == 3
    assert read_input("label,pred\npart,part\ntotal,part\n").truth == ["part", "total"]


@pytest.mark.parametrize("through", ["rows", "duckdb"])
def test_a_column_may_change_type_far_down(read_input, request, through):
    if through == "duckdb":
        request.getfixturevalue("force_duckdb")
    late_class = read_input("label,pred\n" + "1,1\n2,1\n" * 3000 + "other,2\n")
    assert late_class.case_counts == {("1", "1"): 3000, ("2", "1"): 3000, ("other", "2"): 1}
    late_fraction = read_input("label,prediction\n" + "1,1\n0,0\n" * 3000 + "1,0.25\n")
    assert late_fraction.case_counts == {("1", 1.0): 3000, ("0", 0.0): 3000, ("1", 0.25): 1}


def test_gzip_and_standard_input(read_input, monkeypatch):
    assert (
        read_input(
            {"p.tsv.gz": gzip.compress(SAVED_VARIANTS["tabs"].encode())}, by="site"
        ).case_counts
        == CASE_COUNTS
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    piped = read_input(None, "-", by="site")
    assert piped.case_counts == CASE_COUNTS
    assert piped.sources[0].name == "standard input"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(read_input, get_error_message, encoding):
    data = "label,pred\ncafé,thé\nthé,thé\n".encode(encoding)
    assert "--encoding" in get_error_message(data)
    assert read_input(data, encoding=encoding).labels == ("café", "thé")


def test_files_with_no_header(read_input):
    pair = read_input("1,0.9\n0,0.2\n", truth="1", score="2")
    assert (pair.truth, pair.score) == (["1", "0"], [0.9, 0.2])
    words = read_input({"p.txt": "cat\ndog\ndog\n", "t.txt": "cat\ncat\ndog\n"})
    assert (words.truth, words.predicted) == (["cat", "cat", "dog"], ["cat", "dog", "dog"])
    assert read_input({"p.txt": "0,75\n0,0625\n", "t.txt": "y\n1\n0\n"}).score == [0.75, 0.0625]
    assert read_input({"p.txt": '0.5\n""\n0.1\n', "t.txt": "1\n1\n\n0\n"}).score == [0.5, None, 0.1]
    assert read_input({"p.csv": "0\n1\n0\n", "t.csv": "0\n1\n1\n"}, header_row=1).rows_read == 2


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["p.csv", "empty"]),
        ("\n \n", ["empty"]),
        ("label,score\n", ["no rows"]),
        (CLEAN + "1,0.", ["line 6", "2 cells", "cut short"]),
        (CLEAN.replace("0.25", "0,25"), ["line 3", "4 cells"]),
        (CLEAN.replace("0.4,a", '0.4,"a'), ["line 4", "quotation mark"]),
        (CLEAN.replace("0.4", "high"), ["line 4", "'high'", "'score'"]),
        (CLEAN.replace("0.4", "1_0"), ["line 4", "'1_0'"]),
        (CLEAN.replace("0.4", "-inf"), ["line 4", "finite"]),
        (CLEAN.replace("0.4", "1e999"), ["line 4", "finite"]),
        ('label,score\n1,"1,250"\n0,980\n', ["line 2", "thousands"]),
        ("label,score,score\n1,0.2,0.3\n", ["more than one column", "'score'"]),
        ("label,score\n,0.2\n", ["no row has a truth"]),
        ("label,score\n1,\n0,\n", ["no row has both"]),
        (gzip.compress(CLEAN.encode())[:-9], ["gzip", "cut short"]),
        (",".join(f"c{i}" for i in range(20_001)) + "\n1\n", ["20,001 columns"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_errors_name_the_cause(get_error_message, csv_reader_backend, content, words):
    message = get_error_message(content)
    assert [word for word in words if word not in message] == []


def test_a_missing_file_gets_the_nearest_name(get_error_message):
    assert "Did you mean 'preds.csv'" in get_error_message({"preds.csv": CLEAN}, "pred.csv")


@pytest.mark.parametrize("row", ["Summe,12", "Count,24", "pred,label"])
def test_a_row_that_is_no_case_makes_no_classes(read_input, get_error_message, row):
    table = "label,pred\n" + "a,a\nb,a\n" * 12
    assert "totals or headings" in get_error_message(f"{table}{row}\n")
    assert read_input(f"{table}c,a\n").labels == ("a", "b", "c")


def test_rows_between_stray_quotation_marks_are_not_lost(
    read_input, get_error_message, csv_reader_backend
):
    assert "line 2" in get_error_message(
        'text\tlabel\tpred\n"so\t1\t1\n"it goes\t0\t1\nend\t0\t0\n'
    )
    assert read_input('text,label,pred\n"a, b,\nc",1,1\nend,0,0\n').rows_read == 2


def test_a_header_repeated_in_one_column(read_input):
    assert read_input({"p.csv": "pred\na\npred\nb\n", "t.csv": "label\na\na\n"}).predicted == [
        "a",
        "b",
    ]


def test_long_lines_of_uneven_cells(read_input):
    header = ",".join(f"f{index}" for index in range(1500))
    rows = (f"{0.1 * (row + 1) ** 0.5:.{12 + row % 5}f}," * 1500 + "1,0\n" for row in range(60))
    assert read_input(f"{header},label,pred\n{''.join(rows)}").case_counts == {("1", "0"): 60}

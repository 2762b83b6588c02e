import datetime
import gzip

import pytest
import xlsxwriter

import hornbeam as hb
from hornbeam.io import streams
from hornbeam.io.tables import delimited

CLEAN = [("ana", "knows", "bo"), ("bo", "likes", "cy")]


def triples(*sources, **options):
    return hb.read_facts(*sources, **options)["subject", "relation", "object"].rows()


@pytest.fixture(autouse=True, params=["general", "plain"])
def either_route(request, monkeypatch):
    """Small files take the route of large ones too, and blocks end in the middle of lines."""
    if request.param == "plain":
        monkeypatch.setattr(delimited, "_PLAIN_FROM_BYTES", 0)
    else:
        monkeypatch.setattr(streams, "_BLOCK", 64)


@pytest.mark.parametrize(
    ("name", "options", "facts", "nodes"),
    [
        ("politicians.tsv", {}, 9, 8),
        ("header.tsv", {}, 2, 3),
        ("numeric-ids.tsv", {}, 3, 6),
        ("bom.tsv", {}, 2, 2),
        ("duplicates.tsv", {}, 2, 3),
        ("index-column.tsv", {"columns": "2,3,4"}, 2, 3),
        ("ragged.tsv", {"skip_bad_rows": True}, 2, 3),
        ("cp1252.tsv", {"encoding": "cp1252"}, 2, 4),
        ("awkward-names.tsv", {}, 3, 5),
    ],
)
def test_sizes_of_the_cases(cases, name, options, facts, nodes):
    graph = hb.read(cases / "input" / name, **options)
    assert (len(graph), len(graph.nodes)) == (facts, nodes)


@pytest.mark.parametrize(
    ("name", "objects"),
    [
        ("quoted.csv", ["Portland, Oregon", 'The "Loft"', "line one\nline two"]),
        ("semicolon.csv", ["Basel", "1,5"]),
        ("amie-dots.tsv", ["<Acme_Inc.>"] * 2),
    ],
)
def test_objects_of_the_cases(cases, name, objects):
    assert hb.read_facts(cases / "input" / name)["object"].to_list() == objects


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("duplicates.tsv", 0, ["1 duplicate"]),
        ("index-column.tsv", 2, ["--columns"]),
        ("ragged.tsv", 2, ["line 2", "line 4", "--skip-bad-rows"]),
        ("cp1252.tsv", 2, ["--encoding"]),
    ],
)
def test_messages_of_the_cases(hornbeam, cases, name, status, words):
    outcome = hornbeam("info", cases / "input" / name)
    assert outcome.status == status
    assert all(word in outcome.err for word in words)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "ana\tknows\tbo\r\nbo\tlikes\tcy"),
        ("a.tsv", "ana\tknows\tbo\rbo\tlikes\tcy\r"),
        ("a.tsv", " ana \tknows\u00a0\tbo\t\n\t\t\n\n bo\tlikes\tcy\t\t\n  \n"),
        ("a.tsv", '"ana"\t"knows"\t"bo"\n"bo"\t"likes"\t"cy"\n'),
        ("a.tsv", "ana,knows,bo\nbo,likes,cy\n"),
        ("a.txt", "TO\tFrom\tType\nbo\tana\tknows\nTO\tFrom\tType\ncy\tbo\tlikes\n"),
        ("a.csv", "from,type,to\nana,knows,bo\n\ufeffFrom,TYPE,To\nbo,likes,cy\n"),
        ("a.tsv", "from \ttype\t to\nana\tknows\tbo\nfrom \ttype\t to\nbo\tlikes\tcy\n"),
        ("A.CSV", "ana\tknows\tbo\nbo\tlikes\tcy\n"),
        ("a.csv", "ana|knows|bo\nbo|likes|cy\n"),
        ("a.csv", '\ufeffsep=;\nana; "knows";bo\nbo;likes;"cy"\n'),
        ("a.csv", "Staff; March\n,,\n\nHead,Relation,Tail\nana,knows,bo\nbo,likes,cy\n"),
        ("a.csv", ",subject,predicate,object\n0,ana,knows,bo\n1,bo,likes,cy\n"),
        ("a.csv", ",,,\n,ana,knows,bo\n,bo,likes,cy\n"),
        ("a.csv", "~id,~from,~to,~label,w:int\n1,ana,bo,knows,3\n2,bo,cy,likes,\n"),
        ("a.csv", ":START_ID(P),since,:END_ID(P),:TYPE\nana,1,bo,knows\nbo,2,cy,likes\n"),
        ("a.tsv", "\ufeffana\tknows\tbo\n\ufeffbo\tlikes\tcy\n"),
        ("a.csv.gz", gzip.compress(b"ana,knows,bo\nbo,likes,cy\n", mtime=0)),
        ("a.jsonl", '["ana","knows","bo"]\n\n["bo","likes","cy"]'),
        (
            "a.jsonl",
            '{"to":"bo","from":"ana","type":"knows"}\n{"from":"bo","type":"likes","to":"cy","w":[1]}',
        ),
    ],
)
def test_files_as_people_save_them(file, name, content):
    assert triples(file(name, content)) == CLEAN


@pytest.mark.parametrize(
    ("name", "content", "row"),
    [
        ("a.tsv", "007\tNA\tnull\n", ("007", "NA", "null")),
        ("a.tsv", 'a\tsaid\t"hi"\n', ("a", "said", '"hi"')),
        ("a.tsv", '"a\tis\t5" wide\n', ('"a', "is", '5" wide')),
        ("a.tsv", 'a\tin\t"The ""Loft"""\n', ("a", "in", 'The "Loft"')),
        ("a.tsv", "a\tin\tC:\\new\\temp\n", ("a", "in", "C:\\new\\temp")),
        ("a.tsv", "a\tat\tAcme Inc.\n", ("a", "at", "Acme Inc.")),
        ("a.tsv", "<a>\t<b>\t<c>\t.\n", ("<a>", "<b>", "<c>")),
        ("a.tsv", "Ma\u0301laga\tin\t#1\n", ("Málaga", "in", "#1")),
        ("a.csv", 'disk,size,5" wide\n', ("disk", "size", '5" wide')),
        ("a.csv", "Ash, Jo;knows;Elm, Al\n", ("Ash, Jo", "knows", "Elm, Al")),
        ("a.jsonl", "[7.50, true, 1e3]", ("7.50", "true", "1e3")),
        ("[a]*.tsv", "a\tb\tc\n", ("a", "b", "c")),
    ],
)
def test_names_stay_as_written(file, name, content, row):
    assert triples(file(name, content)) == [row]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Source,Target,Type,Label\na,b,Directed,knows\n", "`columns="),
        ("source,target\na,b\n", "a relation"),
        ("a b c\n", "1 cell"),
        ('a,b,"c\nd"\n\ne,f,g,h\ni,j,k\n', "line 4: there are 4 cells"),
        ("a,b,c\n\n\nd,,e\n", "line 4: the relation is missing"),
        ('a,b,c\nd,e,"f\ng,h,i\n', "line 2: a quote is never closed"),
        ('a,b,c\nd,e,"f" g\n', "line 2: a quote"),
        ("a,b,c;d;e\n", "sep="),
        ("a,b,c\nfrom,type,to\nd,e,f\n", "`header="),
        ("from,type,to\na,b,c\nFrom,To,Type\nd,f,e\n", "line 3 repeats the header .* another order"),
        ("from,type,to,w\na,b,c,1\nw,from,type,to\n2,d,e,f\n", "line 3 repeats the header"),
        ("a,b," + "c" * 70_000 + "\n", "limit"),
        ("subject,relation,object,kind\na,b,c,friend\n", 'line 2: the kind "friend"'),
        ("subject,relation,object,kind\na,age,old,number\n", 'line 2: the age "old"'),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_malformed_or_ambiguous_is_refused(file, content, words):
    with pytest.raises(hb.HornbeamError, match=words):
        hb.read(file("a.csv", content))


def test_facts_may_use_the_words_of_the_header(file):
    facts = [("From", "type", "word"), ("type", "type", "type"), ("to", "before", "from")]
    assert triples(file("a.csv", "from,type,to\n" + "\n".join(map(",".join, facts)))) == facts


def test_header_options(file, caplog):
    path = file("a.csv", "who,how,whom\n" + "".join(f"p{n},knows,p{n + 1}\n" for n in range(9)))
    assert len(hb.read(path, header=True)) == 9
    assert len(hb.read(path, header=False)) == 10
    assert triples(path, columns=["WHOM", 2, "who"])[0] == ("p1", "knows", "p0")
    assert not caplog.text
    assert len(hb.read(path)) == 10
    assert "looks like a header" in caplog.text
    for columns in ("who,how", "who,how,whim", "1,2,4", "0,1,2", "who,1,2"):
        with pytest.raises(hb.HornbeamError, match="`columns="):
            hb.read(path, columns=columns)


def test_unknown_values_of_different_files_stay_different(file):
    path = file(
        "a.tsv",
        "subject\trelation\tobject\tkind\n" + "".join(f"n\ta\t{v}\tunknown\n" for v in ("#1", "#1", "#")),
    )
    values = hb.read_facts(path, path)["object"].to_list()
    assert values[0] == values[1] == "#1" and values[3] == values[4]
    assert len(set(values)) == 4


def test_a_workbook_with_a_title_numbers_and_dates(tmp_path, caplog):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(1, 1, "Staff")
        sheet.write_row(3, 1, ["Subject", "Relation", "Object"])
        sheet.write_row(4, 1, ["007", 7, 0.1234567891234])
        sheet.write_row(5, 1, ["NA", "7.0"])
        sheet.write_datetime(5, 3, datetime.date(2024, 1, 2), book.add_format({"num_format": "dd/mm/yy"}))
        book.add_worksheet().write(0, 0, "notes")
    assert triples(tmp_path / "a.xlsx") == [("007", "7", "0.1234567891234"), ("NA", "7.0", "2024-01-02")]
    assert "only the sheet" in caplog.text

"""The mapping file, and the search that proposes one."""

from pathlib import Path

import pytest

import hornbeam as hb
from tests.io.shop import sqlite_file


def triples(*sources, **options):
    return {row[:3] for row in hb.read(*sources, **options).to_frame().rows()}


def links(mapping):
    return set(mapping.foreign_keys["table", "columns", "to"].rows())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Write each table as CSV, with a space for each line end, and go into their folder."""
    monkeypatch.chdir(tmp_path)

    def write(**tables):
        for name, text in tables.items():
            Path(f"{name}.csv").write_text(text.replace(" ", "\n"))
        return tmp_path

    return write


def counting(header, rows, row):
    return " ".join([header, *(row(n) for n in range(1, rows + 1))])


def test_a_mapping_by_hand(case):
    case("hetionet-header")
    Path("pairs.txt").write_text("Gene::1 Gene::2 7 a;b\nGene::2 - 8 c\n")
    Path("g.toml").write_text("""
        [[nodes]]
        file = "n.tsv"
        label = "Thing"
        label_column = "kind"
        prefix = ""
        key = "id"
        [[edges]]
        file = "e.sif"
        subject = { columns = "source", to = "Thing" }
        object = "target"
        relation_column = "metaedge"
        [[edges]]
        file = "pairs.txt"
        separator = "space"
        columns = ["a", "b", "code", "tags"]
        null = "-"
        relation = "binds"
        subject = "a"
        object = "b"
        types = { code = "text", tags = "text[]" }""")

    graph = hb.read("g.toml")

    assert {row[1:] for row in triples(graph) if row[0] == "Gene::1"} == {
        *[("type", "Thing"), ("type", "Gene"), ("name", "AAA"), ("GpBP", "Process::7"), ("binds", "Gene::2")]
    }
    assert graph.edge_properties.rows() == [("Gene::1", "binds", "Gene::2", '{"code":"7","tags":["a","b"]}')]


@pytest.mark.parametrize(
    ("old", "new", "remedy"),
    [
        ('table = "product"', 'table = "prodcut"', 'no table "prodcut". Did you mean "product"'),
        ('key = "code"', 'key = "cod"', 'names the column "cod", and the table "product" has none. Did you'),
        ('["title",', '["xyz",', "Its columns are: code, title, price"),
        ('to = "order"', 'to = "orders"', 'label of no [[nodes]]. Did you mean "order"'),
        ('to = "line"', 'to = "order"', "whose key is [id]. Give as many"),
        ('label = "log"', 'lable = "log"', '[[nodes]] 3: there is no setting "lable". Did you mean'),
        ('label = "log"', "label = 3", "label must be text"),
        ('price = "number"', 'price = "money"', "must be one of text, number"),
        ("database =", "# ", "needs database"),
        ('"shop.db"', '"gone.db"', "no such file"),
        ('table = "log"', "table = log", "is not TOML"),
        ("subject = ", "# ", "need a subject and an object"),
    ],
)
def test_a_mistake_in_a_mapping_gets_its_remedy(folder, hornbeam, old, new, remedy):
    text = str(hb.map(sqlite_file(folder() / "shop.db")))
    Path("g.toml").write_text(text.replace(old, new))

    status, _, err = hornbeam("info", "g.toml")

    assert (status, remedy in err) == (2, True), err


def test_neither_a_mapping_nor_its_tables_are_overwritten(folder, hornbeam):
    folder(thing="id,name 1,a")
    Path("out").mkdir()

    assert [hornbeam("map", "thing.csv", "-o", "out/g.toml").status for _ in range(2)] == [0, 0]
    assert "is also an input" in hornbeam("convert", "out/g.toml", "-o", "thing.csv").err
    Path("out/g.toml").write_text(Path("out/g.toml").read_text().replace('"thing"', '"Thing"'))
    assert "--force" in hornbeam("map", "thing.csv", "-o", "out/g.toml").err
    assert ("Thing/1", "name", "a") in triples("out/g.toml")


def test_small_integers_need_a_name_that_speaks_for_one_table(folder):
    mapping = hb.map(
        folder(
            Employees=counting("EmployeeId,ReportsTo,Level", 8, lambda n: f"{n},{n // 2 or ''},{n % 3 + 1}"),
            carriers=counting("id,name", 3, lambda n: f"{n},c{n}"),
            comments=counting("id,created_by,likes", 30, lambda n: f"{n},{n % 5 + 1},{n % 7 + 1}"),
            languages=counting("language_id,name", 6, lambda n: f"{n},l{n}"),
            sales=counting(
                "no,SupportRepId,carrVia,comments,num_employee,original_language_id,store_id,quantity",
                40,
                lambda n: f"{n}" + f",{n % 3 + 1}" * 7,
            ),
        )
    )

    assert links(mapping) == {
        *[("Employees", "ReportsTo", "Employees"), ("comments", "created_by", "Employees")],
        *[("sales", "SupportRepId", "Employees"), ("sales", "carrVia", "carriers")],
        ("sales", "original_language_id", "languages"),
    }


def test_codes_and_sparse_integers_speak_for_themselves(folder):
    mapping = hb.map(
        folder(
            airports="iata,elevation AUS,3 DFW,9 LHR,3 NA,NA",
            parts=counting("p_partkey,p_name,p_size", 9, lambda n: f"{n * 1013},p,{n}"),
            routes="src,dst,km AUS,DFW,3 DFW,LHR,9 LHR,AUS,9 AUS,NA,1",
            stock=counting("s_no,s_item,s_partkey", 6, lambda n: f"{n},{n * 1013},{n * 1013}.0"),
        )
    )

    assert links(mapping) == {
        *[("routes", "src", "airports"), ("routes", "dst", "airports")],
        *[("stock", "s_item", "parts"), ("stock", "s_partkey", "parts")],
    }
    assert ("airports/AUS", "routes", "airports/NA") in triples(mapping)


def test_null_dangling_and_repeated_keys_are_counted(folder, caplog):
    mapping = hb.map(folder(team="id,name 1,a 2,b 2,c 3,d", player="id,team_id 1,1 2,NULL 3,9 4,2"))

    assert mapping.foreign_keys.rows() == [("player", "team_id", "team", "team", 4, 1, 1)]
    assert "# id: 0 null, 1 repeated." in str(mapping)
    assert ("player/3", "team", "team/9") in triples(mapping)
    assert "1 row with the key of an earlier one" in caplog.text


def test_a_shifted_row_is_named_even_if_its_last_cell_is_empty(folder):
    mapping = hb.map(
        folder(a="id,street,city,fax 1,Elm,Rome, 2,Oak,5,Oslo, 3,Ash,Bern,7", b="id,x 1,p, 2,q,")
    )

    assert "too many cells on these lines: 3." in str(mapping)
    with pytest.raises(hb.HornbeamError, match="line 3: there are 5 cells"):
        hb.read(mapping)
    assert list(hb.read(mapping, skip_bad_rows=True).nodes) == ["a/1", "a/3", "b/1", "b/2"]


def test_a_row_of_totals_is_no_node(folder):
    assert list(hb.read(hb.map(folder(a="id,price 1,2.5 2,4 Total,6.5"))).nodes) == ["a/1", "a/2"]


def test_keys_that_a_database_does_not_declare(folder, caplog):
    script = """CREATE TABLE team (id, name); CREATE TABLE player (id PRIMARY KEY, team_id);
        INSERT INTO team VALUES (1, 'a'); INSERT INTO player VALUES (7, 1)"""
    path = sqlite_file(folder() / "a.db", script)

    assert (hb.read(path).edge_count, "hornbeam map" in caplog.text) == (0, True)
    assert ("player/7", "team", "team/1") in triples(hb.map(path))


def test_northwind(shared):
    mapping = hb.map(shared / "data/northwind")

    assert links(mapping) == {
        *[("employee-territories", "employeeID", "employees"), ("employees", "reportsTo", "employees")],
        *[("employee-territories", "territoryID", "territories"), ("territories", "regionID", "regions")],
        *[("order-details", "orderID", "orders"), ("order-details", "productID", "products")],
        *[("orders", "customerID", "customers"), ("orders", "employeeID", "employees")],
        *[("orders", "shipVia", "shippers"), ("products", "categoryID", "categories")],
        ("products", "supplierID", "suppliers"),
    }
    with pytest.raises(hb.HornbeamError, match="176 bad rows"):
        hb.read(mapping)


def test_ldbc(shared):
    mapping = hb.map(shared / "data/ldbc-snb")
    found = hb.info(hb.read(mapping))

    assert (len(found.labels), len(found.relations), mapping.foreign_keys["dangling"].sum()) == (8, 15, 0)
    assert (dict(found.labels.rows())["Person"], found.nodes) == (222, found.labels["nodes"].sum())

from hypothesis import given
from hypothesis import strategies as st

from hornbeam.io.tables.plain_cells import plain_cells

# Names that share long beginnings, and differ around the ends of words and of vectors.
cells = st.builds(
    str.__add__, st.sampled_from(["", "x" * 7, "x" * 15, "x" * 63]), st.text("aé,\0", max_size=3)
)
lines = st.builds(
    lambda row, ending: "\t".join(row) + ending, st.lists(cells, max_size=4), st.sampled_from(["\n", "\r\n"])
)


def rows_in(blocks, width):
    found = plain_cells([block.encode() for block in blocks], "\t", width)
    return found and (sorted(set(found[0].split("\n"))), list(zip(*found[1], strict=True)))


@given(
    st.lists(st.lists(lines, min_size=1, max_size=6).map("".join), min_size=1, max_size=3), st.integers(3, 4)
)
def test_cells_equal_those_of_a_plain_split(blocks, width):
    rows = [line.split("\t") for line in "".join(blocks).splitlines()]
    padded = [(*row, *[""] * (width - len(row))) for row in rows]
    expected = sorted({"", *(cell for row in rows for cell in row)}), padded

    assert rows_in(blocks, width) == (expected if max(map(len, rows)) <= width else None)


def test_names_keep_their_numbers_while_the_table_grows():
    rows = [(f"s{number}", "r", f"s{number * 7 % 30_000}") for number in range(30_000)]

    names, found = rows_in(["".join("\t".join(row) + "\n" for row in rows)], 3)

    assert (len(names), found) == (30_002, rows)


def test_other_encodings_are_left_to_the_general_reader():
    assert plain_cells([b"Jos\xe9\tknows\tbo\n"], "\t", 3) is None

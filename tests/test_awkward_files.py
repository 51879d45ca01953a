"""Files as spreadsheets leave them give the right table, or a message with an argument that does."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from interpretabnet import TableWarning, read_table

pytestmark = pytest.mark.filterwarnings("error")
PEOPLE = pd.DataFrame(
    {"town": ["Ulm"] * 3 + ["Bonn"] * 2, "age": [31, 45, 52, 28, 60], "mass": [61.5, 70, 82.5, 55, 90]}
)
TEXT = PEOPLE.to_csv(index=False, lineterminator="\n")


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "people.csv").write_text(text, "utf-8")
        return read_table(tmp_path / "people.csv", **options)

    return read


def test_merged_cells_and_a_chart_sheet(tmp_path):
    from openpyxl.chart import BarChart

    with pd.ExcelWriter(path := tmp_path / "people.xlsx") as writer:
        PEOPLE.to_excel(writer, index=False, startrow=2, startcol=1)
        sheet = writer.sheets["Sheet1"]
        sheet["B1"] = "People"
        for cells in ("B1:D2", "B4:B6", "B7:B8"):
            sheet.merge_cells(cells)
        writer.book.create_chartsheet("Chart", 0).add_chart(BarChart())
    assert_frame_equal(read_table(path), PEOPLE)


@pytest.mark.parametrize("units", [",years,kg", "name,(years),[kg]", ",,%", "-,years,kg"])
def test_a_row_of_units(read, units):
    with pytest.warns(TableWarning, match="Row 2 .* units"):
        assert_frame_equal(read(TEXT.replace("\n", f"\n{units}\n", 1)), PEOPLE)


def test_a_first_row_of_unknowns_is_no_row_of_units(read):
    assert len(read(TEXT.replace("\n", "\nGraz,none,none\n", 1), missing=["none"])) == 6
    with pytest.warns(TableWarning, match="the cell '\\?'"):
        assert len(read(TEXT.replace("\n", "\nGraz,?,?\n", 1))) == 6


@pytest.mark.parametrize("labels", [("Total", "Average"), ("Average", "Total:"), ("合計", "平均")])
def test_two_summary_rows(read, labels):
    text = TEXT + f"{labels[0]},216,359\n{labels[1]},43.2,71.8\n"
    with pytest.raises(ValueError, match="footer_rows=2"):
        read(text)
    assert_frame_equal(read(text, footer_rows=2), PEOPLE)


def test_a_stray_cell(read):
    with pytest.warns(TableWarning, match="Row 3 has the cell 'check'"):
        assert_frame_equal(read(TEXT.replace("\n", ",\n").replace("70.0,", "70.0,check")), PEOPLE)
    typed_in = TEXT.replace("70.0", "70.0,check")
    with pytest.raises(ValueError, match=r"Row 3 has the cell 'check'.*header_row=1"):
        read(typed_in)
    with pytest.warns(TableWarning, match="left out"):
        assert_frame_equal(read(typed_in, header_row=1), PEOPLE)


def test_decimal_commas_are_no_stray_cells(read):
    with pytest.raises(ValueError, match='sep=";"'):
        read("x\n1,5\n2,25\n", header_row=1)
    assert read("x\n1,5\n2,25\n", sep=";")["x"].tolist() == [1.5, 2.25]


def test_births_lie_in_the_past(read):
    text = "born,due\n03/04/52,25/12/29\n25/12/04,03/04/24\n"
    with pytest.warns(TableWarning, match="latest_year=") as caught:
        table = read(text)
    assert table.map(lambda day: day.year).to_dict("list") == {"born": [1952, 2004], "due": [2029, 2024]}
    assert [warning.message.column for warning in caught] == ["born"]
    assert read(text, latest_year=2060)["born"][0].year == 2052


@pytest.mark.parametrize("last", ["Bonn,60", '"Bonn",60', 'Bonn",60'])
def test_an_unclosed_quote_is_an_error(read, last):
    with pytest.raises(ValueError, match="quote in line 3 is not closed"):
        read(TEXT.replace("Ulm,45", '"Ulm,45').replace("Bonn,60", last))


def test_a_cell_over_two_lines_and_rows_without_their_last_blanks_are_read(read):
    assert read('a,b\n1,"High St, 5\nUlm, DE"\n2,x\n')["b"][0] == "High St, 5\nUlm, DE"
    assert read("a,b,c\n1,2\n3,4,5\n6,7\n")["c"].isna().tolist() == [True, False, True]

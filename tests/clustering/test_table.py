import pandas as pd
import pytest
from sklearn import metrics, preprocessing

from tests.support import egm, egm_error, shared


@pytest.fixture
def cluster_text(workspace, tmp_path):
    """Cluster a CSV given as text. Returns the summary, and the output's lines."""

    def run(text, *options):
        (tmp_path / "in.csv").write_text(text, encoding="utf-8")
        summary = egm(workspace, "cluster", "--table", tmp_path / "in.csv", "--out", tmp_path / "out.csv", *options)
        return summary, (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()

    return run


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(("hepta", ["--algorithm", algorithm]) for algorithm in ("kmeans", "birch", "gmm", "cure")),
        *(("hepta", ["--algorithm", algorithm, "--k", 7]) for algorithm in ("kmeans", "birch", "gmm", "cure")),
        ("s-set1", ["--algorithm", "kmeans"]),
        ("s-set1", ["--algorithm", "kmeans", "--k", 15]),
        ("chainlink", ["--algorithm", "dbscan"]),
        ("chainlink", ["--algorithm", "dbscan", "--scaler", "none"]),
        ("lsun", []),
    ],
)
def test_published_classes_are_recovered_without_being_seen(workspace, tmp_path, name, options):
    source, out = shared(f"clusters/{name}.csv"), tmp_path / "out.csv"
    summary = egm(workspace, "cluster", "--table", source, "--out", out, "--resamples", 0, *options)
    written = pd.read_csv(out, dtype=str)
    assert metrics.adjusted_rand_score(written["class"], written["cluster"]) >= 0.95
    assert summary["left_out"] == {"class": "a label, by its name"}
    assert written.drop(columns="cluster").equals(pd.read_csv(source, dtype=str))
    assert not workspace.path.exists()


def test_reported_indices_are_those_of_the_written_clusters(workspace, tmp_path):
    out = tmp_path / "out.parquet"
    summary = egm(
        workspace,
        "cluster",
        "--table",
        shared("clusters/lsun.csv"),
        "--out",
        out,
        "--scaler",
        "standard",
        "--resamples",
        0,
    )
    written = pd.read_parquet(out)
    points, labels = preprocessing.scale(written[["x", "y"]]), written["cluster"]
    assert summary["clusters"] == labels.nunique()
    assert summary["silhouette"] == pytest.approx(metrics.silhouette_score(points, labels))
    assert summary["davies_bouldin"] == pytest.approx(metrics.davies_bouldin_score(points, labels))
    assert summary["calinski_harabasz"] == pytest.approx(metrics.calinski_harabasz_score(points, labels))


def test_every_row_and_value_is_kept(cluster_text):
    rows = ["007,NA,1.50,1e1,5", "008, Zoë,1.60,,5", "009,None,9.00,12,6", "010,,9.10,13.0,6", "011,x,9.2,13,6"]
    summary, lines = cluster_text("\n".join(["card,name,x,y,cluster", *rows]), "--k", 2, "--algorithm", "kmeans")
    assert lines[0] == "card,name,x,y,cluster_before,cluster"
    assert lines[1:] == [f"{row},{label}" for row, label in zip(rows, "11000", strict=True)]
    assert summary["features"] == ["x", "y"]
    assert any("1 row had empty cells" in note for note in summary["notes"])


def test_columns_can_be_chosen_and_excluded(cluster_text):
    text = "class,x,y\n" + "\n".join(f"{n % 2},{n * n},{n % 3}" for n in range(12))
    assert cluster_text(text, "--columns", "Class, x")[0]["features"] == ["class", "x"]
    assert cluster_text(text, "--exclude", "y")[0]["features"] == ["x"]


def test_a_real_table_with_gaps_and_a_wild_value(workspace):
    options = ["--exclude", "LeagueIndex", "--k", 3, "--resamples", 0]
    summary = egm(workspace, "cluster", "--table", shared("skillcraft/players.csv"), *options)
    assert summary["rows"] == 3_395
    assert min(group["sessions"] for group in summary["groups"]) > 100


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y\n" + "1,2\n3,4\n" * 3 + "5,1O\n", [], "line 8 has “1O”"),
        ("name,id\na,1\nb,2\n", [], "No column is left"),
        ("x,y\n", [], "has no rows"),
        ("x,y\n1,2\n3,4\n", ["--columns", "z"], "There is no column z"),
        ("x,y\n1,a\n3,b\n", ["--columns", "y"], "it is not numbers"),
        ("x,y\n1,2\n3,4\n", ["--k", 3], "there are only 2"),
        ("x,y\n1,2\n3,4\n", ["--k", 0], "must be at least 1"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(workspace, tmp_path, text, options, message):
    (tmp_path / "in.csv").write_text(text)
    assert message in egm_error(
        workspace, "cluster", "--table", tmp_path / "in.csv", "--out", tmp_path / "o.csv", *options
    )
    assert not (tmp_path / "o.csv").exists()


def test_the_table_is_never_overwritten(workspace, tmp_path):
    (table := tmp_path / "in.csv").write_text("x\n1\n2\n")
    assert "would replace the table" in egm_error(workspace, "cluster", "--table", table, "--out", table)


GROUPS = "stake,minutes\n2,10\n2.2,12\n3,11\n50,300\n52,310\n57,290\n49,300\n52,\n"


def test_clusters_are_described_in_the_tables_own_units(cluster_text):
    centres = sorted(cluster_text(GROUPS, "--k", 2)[0]["centres"], key=lambda centre: centre["mean"]["stake"])
    assert [centre["mean"] for centre in centres] == [
        pytest.approx({"stake": 2.4, "minutes": 11}),
        pytest.approx({"stake": 52, "minutes": 300}),
    ]
    assert centres[1]["median"] == {"stake": 52, "minutes": 300}


@pytest.mark.parametrize("algorithm", ["kmeans", "gmm"])
def test_a_sweep_of_a_table_suggests_its_published_number_of_classes(workspace, algorithm):
    options = ["--table", shared("clusters/hepta.csv"), "--algorithm", algorithm, "--from", 5, "--to", 9]
    swept = egm(workspace, "cluster", "sweep", *options)
    assert (swept["suggested"], list(swept["left_out"])) == (7, ["class"])
    assert not workspace.path.exists()


def test_a_sheet_is_chosen_and_a_question_answered(workspace, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        pd.DataFrame({"a": [1, 5, 9], "b": [7, 2, 2]}).to_excel(writer, sheet_name="One", index=False)
        pd.DataFrame({"name": ["Al", "Bo", "Total"], "c": [1, 4, 90]}).to_excel(writer, sheet_name="Two", index=False)
    assert "read One and not Two" in egm(workspace, "cluster", "--table", book)["notes"][0]
    second = ["cluster", "--table", book, "--sheet", "Two"]
    assert "--answer totals=drop" in egm_error(workspace, *second)
    assert egm(workspace, *second, "--answer", "totals=drop")["rows"] == 2
    assert "needs --table" in egm_error(workspace, "cluster", "--sheet", "Two")

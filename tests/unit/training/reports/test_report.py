"""The page and the figure files of a comparison."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest
from simulated import simulate_spectra
from sklearn.dummy import DummyClassifier
from sklearn.metrics import precision_recall_fscore_support

from baselines import PLSClassifier, ShrinkageLDA
from training import Recipe, compare, write_report
from training.reports.confusion import plot_confusion_matrix


@pytest.fixture(scope="module")
def report_directory(tmp_path_factory):
    signals = replace(simulate_spectra(specimens=8), x_unit="nm")
    methods = [
        Recipe("dummy", classifier=DummyClassifier()),
        Recipe("../a b", classifier=ShrinkageLDA(0.5)),
        Recipe("A_B", classifier=PLSClassifier(max_components=5)),
    ]
    directory = tmp_path_factory.mktemp("report")
    write_report(compare(signals, methods, folds=2, jobs=1), directory)
    return directory


def read_svg_texts(path):
    return [item.text for item in ElementTree.parse(path).iterfind(".//{*}text")]


def test_page_opens_with_the_ranking_and_links_every_section(report_directory):
    page = (report_directory / "report.html").read_text()
    headings = re.findall(r"<h2>(.*?)</h2>", page)
    assert headings[:2] == ["Ranking", "Confusion matrices"]
    assert headings[-1] == "dummy"
    assert re.findall(r'href="#(.*?)"', page) == re.findall(r'<section id="(.*?)"', page)
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_pair_matrix_has_each_pair_once_and_marks_significant_differences(report_directory):
    page = (report_directory / "report.html").read_text()
    cells = re.findall(r'<td class="(significant|tested)">(.*?)<small>', page)
    assert [kind for kind, _ in cells] == ["tested", "significant", "significant"]
    accuracies = pd.read_csv(report_directory / "results.csv")["accuracy"]
    assert cells[1][1] == f"{100 * (accuracies.max() - accuracies.min()):+.1f}*"


def test_each_figure_has_its_own_file_even_if_method_names_collide(report_directory):
    page = (report_directory / "report.html").read_text()
    paths = re.findall(r"<code>(.*?)</code>", page)
    files = {f"figures/{path.name}" for path in (report_directory / "figures").iterdir()}
    assert set(paths) == files
    assert len({path.casefold() for path in paths}) == page.count("<img") == 6
    assert {"VIP", "Wavelength (nm)"} <= set(
        read_svg_texts(report_directory / "figures/A_B-vip.svg")
    )
    assert read_svg_texts(report_directory / "figures/dummy-confusion.svg").count("elm") == 2


def test_class_metrics_match_scikit_learn(report_directory):
    predictions = pd.read_csv(report_directory / "predictions.csv").query("method == 'dummy'")
    table = pd.read_csv(report_directory / "recall.csv").query("method == 'dummy'")
    expected = precision_recall_fscore_support(
        predictions["label"], predictions["prediction"], average=None, zero_division=0
    )
    for name, values in zip(["precision", "recall", "f1", "test_scans"], expected, strict=True):
        assert table[name].tolist() == pytest.approx(values)


def test_confusion_matrix_puts_each_count_at_its_true_row_and_predicted_column():
    counts = pd.DataFrame([[5, 0, 2], [0, 7, 0]], ["ash", "elm"], ["ash", "elm", "oak"])
    texts = plot_confusion_matrix(counts).axes[0].texts
    positions = {text.get_text(): text.get_position() for text in reversed(texts)}
    assert positions["2"] == pytest.approx((positions["oak"][0], positions["ash"][1]))
    assert "0" not in positions

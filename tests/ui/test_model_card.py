from dataclasses import replace

import pytest

from hccr_desktop.ui.widgets.model_card import ModelCardView


@pytest.fixture
def view(qtbot):
    qtbot.addWidget(view := ModelCardView())
    return view


def test_scores_have_columns_for_common_metrics_and_omit_no_value(view, recognizer):
    scores = {f"set-{index}": {"top-1": 90.0 + index / 10, "top-10": 99.5} for index in range(20)}
    scores["set-3"]["worst writer"] = 81.25
    scores["scribbles"] = {"rejected": 96.0}
    view.show_scores(replace(recognizer.network.manifest, card={"scores": scores}))
    cells = view.toPlainText().strip().split("\n")
    assert cells[:4] == ["Test set", "top-1", "top-10", ""]
    assert cells[16:20] == ["set-3", "90.30%", "99.50%", "worst writer: 81.25%"]
    assert cells[84:] == ["scribbles", "–", "–", "rejected: 96.00%"]


@pytest.mark.parametrize("section", ["overview", "scores", "terms"])
def test_markup_in_a_card_is_shown_literally(view, recognizer, section):
    markup = "<b>&amp;</b>"
    card = {"description": markup, "terms": [markup], "scores": {markup: {markup: markup}}}
    getattr(view, f"show_{section}")(replace(recognizer.network.manifest, card=card))
    assert view.toPlainText().count(markup) == (3 if section == "scores" else 1)

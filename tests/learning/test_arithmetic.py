"""The readers, the fit and the figures, each against a plain or an independent version."""

import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.linear_model import Ridge
from sklearn.metrics import matthews_corrcoef

from judges.backends.learned.reader import Features, Texts
from judges.backends.learned.words import WordReader
from judges.learning.copies import altered
from judges.learning.ridge import CrossFit, Design, Settings
from judges.stats.correlation import rho_within, spearman
from judges.stats.tracking import Tracking, chance_of_held_out
from tests.helpers import ROOT
from tests.learning.corpus import notes_task

READER = WordReader(notes_task())
TEXT = st.lists(
    st.sampled_from(["a", "an", "na", "Râu", "сад", "42", "花", "园", "“", ".", ",", "\n", " ", " ", "\t"]), max_size=30
).map("".join)


def read(*items):
    return READER.read([Texts({"topic": topic, "note": note}) for topic, note in items]).features


def phrases(text, length):
    tokens = re.findall(r"[花园“]|[^\W花园]+|[.,\n]", text.lower().strip())
    return Counter(zip(*(tokens[start:] for start in range(length)), strict=False))


@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4))
def test_an_items_features_are_the_same_in_any_company(items):
    together = read(*items)
    assert np.isfinite(together.measures).all()
    for row, item in enumerate(items):
        alone = read(item)
        assert np.array_equal(alone.measures[0], together.measures[row])
        assert np.array_equal(alone.words.data, together.words[[row]].data)


@pytest.mark.parametrize(
    ("topic", "note"),
    [
        ("A river, a RIVER.", "The river\nis a river, and “a river” is 42 rivers. A river."),
        ("花园 сад", "花园花园, Сад и сад. Râu 花"),
        ("", "One"),
    ],
)
def test_the_fast_reader_counts_phrases_as_a_plain_tokenizer_does(topic, note):
    note = note.replace("”", "“")
    found = read((topic, note))
    weights = []
    for length in (1, 2, 3):
        own, context = phrases(note, length), phrases(topic, length)
        shared = len(own.keys() & context.keys())
        wanted = [len(own) / max(own.total(), 1), shared / max(len(own), 1), shared / max(len(context), 1)]
        assert found.measures[0, 4 + 4 * length : 7 + 4 * length] == pytest.approx(wanted)
        if length < 3 and own:
            of_length = 1 + np.log(list(own.values()))
            weights += list(of_length / np.linalg.norm(of_length))
    assert sorted(found.words.data) == pytest.approx(sorted(weights))


def design_of(measures, copies=None, originals=()):
    examples = Features.of_measures(measures)
    copies = examples.of_rows([]) if copies is None else Features.of_measures(copies)
    return Design(examples, copies, np.array(originals, dtype=np.intp))


def test_a_fit_is_scikit_learns_ridge_and_its_weights_give_its_predictions():
    rng = np.random.default_rng(0)
    measures, targets = rng.uniform(size=(60, 100)), rng.normal(5, 1, size=(60, 2))
    design, taught, tested = design_of(measures), np.arange(50), np.arange(50, 60)
    fit = design.fit(taught, targets, 3.0)
    standard = (measures - measures.mean(axis=0)) / measures.std(axis=0)
    theirs = Ridge(3.0 * 100).fit(standard[taught], targets[taught]).predict(standard[tested])
    of_measures, _, intercepts = design.weights(fit)
    assert design.predict(fit, tested) == pytest.approx(theirs, abs=1e-3)
    assert standard[tested] @ of_measures + intercepts == pytest.approx(design.predict(fit, tested), abs=1e-5)


def test_copies_take_the_weight_off_what_they_alter():
    rng = np.random.default_rng(0)
    measures = rng.uniform(size=(200, 3))
    targets, every = measures[:, :2].sum(axis=1, keepdims=True), np.arange(200)
    plain, guarded = design_of(measures), design_of(measures, measures[:96] + np.array([0.6, 0, 0]), range(96))
    before, after = (each.weights(each.fit(every, targets, 1.0))[0][:, 0] for each in (plain, guarded))
    of_copies = 96 * (0.6 / measures[:, 0].std()) ** 2 / 1.25  # their sum of squares, over their slack
    assert after[0] / before[0] == pytest.approx(200 / (200 + of_copies), abs=0.02)
    assert after[1] == pytest.approx(before[1], rel=0.1)


def test_no_copy_has_a_sentence_of_the_audits():
    audits = " ".join(path.read_text(encoding="utf-8") for path in (ROOT / "audits").glob("*.yaml")).lower()
    added = " ".join(copy for seed in range(200) for copy in altered("Zzz.", 5, str(seed))).lower()
    runs = [
        set(zip(*(re.findall("[a-z]+", text)[start:] for start in range(5)), strict=False)) for text in (audits, added)
    ]
    assert len(runs[1]) > 1000 and not runs[0] & runs[1]


def test_the_figures_are_those_of_scipy_scikit_learn_and_the_reports():
    rng = np.random.default_rng(0)
    groups, systems = np.arange(120) // 4, np.arange(120) % 4
    labels = rng.integers(0, 3, 120).astype(float)
    ours, others = (np.where(rng.random(120) < share, labels, rng.integers(0, 3, 120)) for share in (0.7, 0.2))
    others[:10] = np.nan
    scores, choices = Tracking(labels, groups, False), Tracking(labels, groups, True)
    assert scores.pooled(ours).interval() == pytest.approx(spearman(ours, labels, groups).interval())
    assert scores.within(ours, systems).value == pytest.approx(rho_within(ours, labels, systems))
    assert [choices.pooled(ours).value, choices.value(ours)] == pytest.approx([matthews_corrcoef(labels, ours)] * 2)
    gain = spearmanr(ours[10:], labels[10:]).statistic - spearmanr(others[10:], labels[10:]).statistic
    assert (scores.gain(ours, others).value, scores.gain(ours, others).n) == (pytest.approx(gain), 110)


def test_noise_is_seldom_beyond_chance_even_with_few_features(monkeypatch):
    """That is the hard case: every fold then finds the same chance pattern."""
    monkeypatch.setattr(CrossFit, "_best_settings", lambda self, examples: Settings(1.0, np.ones(1)))
    rng, groups = np.random.default_rng(0), np.arange(100) // 2
    design, chances = design_of(rng.normal(size=(100, 3))), []
    for _ in range(200):
        labels = rng.integers(1, 6, 100).astype(float)
        held_out = CrossFit(design, labels[:, None], groups % 10).held_out()[:, 0]
        chances.append(chance_of_held_out(Tracking(labels, groups, False).pooled(held_out)))
    assert min(chances) < 0.2 and np.mean(np.array(chances) < 0.05) <= 0.05


def test_a_single_sentence_gets_notes_inside_it_too():
    copies = [altered("One two three four.", 5, str(seed))[1] for seed in range(40)]
    assert any(copy.startswith("One") and copy.endswith("four.") for copy in copies)
